"""Every benchmark row, by name."""

from workloads import reading, trees

WORKLOADS = {workload.name: workload for part in (reading, trees) for workload in part.WORKLOADS}
