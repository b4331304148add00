"""Every benchmark row, by name."""

from workloads import clusters, embeddings, linear, nonlinear, reading, text, trees

WORKLOADS = {
    workload.name: workload
    for part in (reading, trees, linear, nonlinear, embeddings, clusters, text)
    for workload in part.WORKLOADS
}
