"""Every benchmark row, by name."""

from workloads import linear, nonlinear, reading, trees

WORKLOADS = {
    workload.name: workload
    for part in (reading, trees, linear, nonlinear)
    for workload in part.WORKLOADS
}
