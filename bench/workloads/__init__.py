"""Every benchmark row, by name."""

from workloads import clusters, embeddings, linear, nonlinear, reading, trees

WORKLOADS = {
    workload.name: workload
    for part in (reading, trees, linear, nonlinear, embeddings, clusters)
    for workload in part.WORKLOADS
}
