def test_cluster_cut_and_predict(hyalo):
    rows = hyalo.rows(
        "cluster",
        "fruit.csv",
        "-t",
        "kind",
        "--keep",
        "kind",
        "--step",
        "scale",
        "--save",
        "m.json",
    )
    groups = {(row["kind"], row["cluster"]) for row in rows}
    assert groups == {("banana", "1"), ("red apple", "2"), ("green apple", "3")}
    assert "runners-up" in hyalo("show", "m.json").stdout
    two = hyalo.rows("cut", "m.json", "--clusters", "2", "--save", "m.json")
    assert [row["prediction"] for row in hyalo.rows("predict", "m.json", "fruit.csv")] == [
        row["cluster"] for row in two
    ]
    assert (
        "nearest training row, 1 " in hyalo("explain", "m.json", "fruit.csv", "--row", "1").stdout
    )
    assert "too many" in hyalo.error(1, "cut", "m.json", "--clusters", "11")
    assert "not both" in hyalo.error(2, "cut", "m.json", "--clusters", "2", "--height", "1")
    assert "replace" in hyalo.error(2, "cut", "m.json", "-o", "m.json")
    assert "only hclust" in hyalo.error(2, "cut", "fruit.json")


def test_a_row_of_no_weight_keeps_its_place(hyalo):
    text, words = "x,w\n0,1\n9,0\n1,1\n10,1\n", ["-m", "hclust:n_clusters=2", "--weight", "w"]
    assert hyalo("cluster", "-", *words, "--save", "m.json", input=text).stdout.split() == [
        "cluster",
        *"1212",
    ]
    assert [row["cluster"] for row in hyalo.rows("cut", "m.json", "-k", "2")] == ["1", "", "1", "2"]
