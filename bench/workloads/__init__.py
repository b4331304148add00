"""Every benchmark row, by name."""

from workloads import embeddings, linear, nonlinear, reading, trees

WORKLOADS = {
    workload.name: workload
    for part in (reading, trees, linear, nonlinear, embeddings)
    for workload in part.WORKLOADS
}
