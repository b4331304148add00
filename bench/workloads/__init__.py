"""Every benchmark row, by name."""

from workloads import (
    clusters,
    embeddings,
    linear,
    nonlinear,
    reading,
    report,
    rules,
    streams,
    text,
    trees,
)

WORKLOADS = {
    workload.name: workload
    for part in (
        reading,
        trees,
        rules,
        linear,
        nonlinear,
        embeddings,
        clusters,
        text,
        report,
        streams,
    )
    for workload in part.WORKLOADS
}
