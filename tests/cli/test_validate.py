import json


def test_it_prints_a_table_and_writes_curves_and_figures(phasetrack, tmp_path):
    flags = [
        "--runs",
        3,
        "--steps",
        300,
        "--json",
        tmp_path / "out.json",
        "--figures",
        tmp_path,
        "--format",
        "svg",
    ]
    lines = phasetrack(
        "validate", "long", "ABCB", "--model", "recsom", "--set", "units=100", *flags
    ).stdout.splitlines()
    assert [line.split()[:4] for line in lines[1:]] == [
        ["long", "recsom", "3", "300"],
        ["ABCB", "recsom", "3", "300"],
    ]
    long, _ = json.loads((tmp_path / "out.json").read_text())
    assert (long["steps"], long["parameters"]["units"]) == ([100, 200, 300], 100)
    assert lines[1].split()[4] == f"{long['curves']['best_mean'][-1]:.3f}"
    assert sorted(path.name for path in tmp_path.glob("*.svg")) == ["hmm-2.svg", "long.svg"]


def test_a_server_gives_the_embedded_results_and_keeps_no_map(phasetrack, server, client):
    arguments = ["validate", "noisy", "--runs", 4, "--steps", 500, "--json", "-"]
    served = json.loads(phasetrack(*arguments, "--server", server.address).stdout)
    assert served == json.loads(phasetrack(*arguments).stdout)
    assert not list(client.list_maps("validate-"))


def test_the_threshold_names_what_misses_it(phasetrack):
    done = phasetrack(
        "validate", "AF", "AAAA", "--model", "recsom", "--runs", 2, "--threshold", 0.1, status=1
    )
    assert "above 0.1 for AAAA (" in done.stderr
    assert "AF" not in done.stderr
