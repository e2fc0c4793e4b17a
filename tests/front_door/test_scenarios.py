"""Wrong scenarios are refused by name, and right ones run."""

from contextlib import suppress

import numpy as np
import pytest
from helpers import TABLE, finite, predicted, scenario, simulated
from hypothesis import given, settings
from hypothesis import strategies as st

import iterlearn
from iterlearn.scenario.build import build
from iterlearn.scenario.data import keys_of


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("generatons=3", "generatons: unknown key. Did you mean 'generations'?"),
        ("teaching.item=3", "teaching.item: unknown key. Did you mean 'items'?"),
        ("learners.0.polcy=map", "learners.0.polcy: unknown key. Did you mean 'policy'?"),
        ("learners.0.policy=mapp", "learners.0.policy: unknown policy 'mapp'. Did you mean 'map'?"),
        ("learners.0.policy=power", "learners.0.policy.exponent: is missing"),
        ("learners.0.policy=utility", "learners.0.policy.matrix: is missing"),
        ("learners.0.rule=yang", "learners.0.rule: needs two grammars"),
        ("learners.0.prior=[0.5,0.5]", "learners.0.prior: has 2 entries"),
        ("learners.0.prior=[0.5,0.5,0.5]", "learners.0.prior: sums to 1.5"),
        ("learners.0.share=0.4", "learners.share: sums to 0.4"),
        ("learners.3.policy=map", "learners.3.policy: `learners` is a list of 1"),
        (
            "language.likelihood=[[1,0],[1]]",
            "language.likelihood: needs numbers in [brackets], in rows of one length",
        ),
        ("language.likelihood.1=[0.3,0.3,0.2]", "language.likelihood: row 2 sums to 0.8"),
        ("language.likelihood=absent.csv", "language.likelihood: there is no file"),
        ("language.noise=nan", "language.noise: should be"),
        ("start.grammar=SOVV", "start.grammar: unknown grammar 'SOVV'. Did you mean 'SOV'?"),
        ("start.seats={VSO=[4]}", "start.seats.VSO: there is no seat '4'"),
        ("network=complete", "network.size: is missing"),
        ("network.size=5", "network.size: unknown key"),
        ("replicates=true", "replicates: should be a whole number, not True"),
        ("seed=-1", "seed: should be at least 0"),
        ("teaching.items=0", "teaching.items: should be at least 1"),
        ("teaching.items=[1,2]", "teaching.items: lists 2 lengths for 25 generations"),
        ("teaching.teachers=few", "teaching.teachers: should be 'one', 'many', 'cohort' or"),
        ("shocks=[{start=1,bias=1}]", "shocks: shocks and alignment move a rate"),
        ('sweep.teaching.items=[1,"x"]', "teaching.items: unknown schedule 'x'"),
        ("teaching.items=[1,", "not valid TOML"),
        ("generations=1e9", "generations: should be at most 1,000,000"),
        ("replicates=9e6", "replicates: 234,000,000 replicates × generations is past the limit"),
        (
            "teaching.items=1e17",
            "teaching.items: 100,000,000,000,000,000 items in a lesson is past",
        ),
        ("network={kind='complete',size=1e12}", "network.size: 1,000,000,000,000 seats is past"),
        ("network={kind='complete',size=2e6}", 'Use engine = "array"'),
        ("network={kind='random',size=1e6,probability=0.5}", "edges is past the limit"),
        ("title=" + "[" * 20 + "]" * 20, "levels of nesting"),
        ("title=" + "[" * 5000, "nested past the limit"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_scenario_names_its_key_and_writes_nothing(cli, tmp_path, setting, message):
    status, output, errors = cli("run", "chain", "--set", setting)
    assert (status, output) == (2, "")
    assert message in errors
    assert not list(tmp_path.iterdir())


def test_a_wrong_file_is_named_with_its_line(cli, tmp_path):
    (tmp_path / "bad.toml").write_text("generations = 3\nseed = = 1\n")
    assert all(part in cli("run", "bad.toml")[2] for part in ("bad.toml", "line 2"))
    assert "Did you mean 'chain'?" in cli("run", "chian")[2]


def test_limits_on_sweeps_and_records():
    with pytest.raises(iterlearn.InputError, match="1,000,000 points is past"):
        scenario(sweep={key: list(range(1, 101)) for key in ("seed", "generations", "replicates")})
    with pytest.raises(iterlearn.InputError, match="recorded rows is past"):
        iterlearn.run(
            scenario(
                generations=1000,
                network={"kind": "complete", "size": 10**5},
                record={"learners": True},
            )
        )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_scenario_as_notepad_saves_it(tmp_path, encoding):
    text = scenario(title="Português", network="Chain", learners=[{"policy": "MAP"}]).to_toml()
    (tmp_path / "s.toml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    read = iterlearn.Scenario.read(tmp_path / "s.toml")
    assert keys_of(read).title == "Português"
    assert iterlearn.predict(read).equals(iterlearn.predict(scenario({"learners.0.policy": "map"})))


def test_typed_probabilities_are_normalised_with_a_notice():
    with pytest.warns(iterlearn.Notice, match="prior: sums to 0.99, so it was normalised"):
        typed = predicted(scenario({"learners.0.prior": [0.33] * 3}), "share:a")
    assert typed == pytest.approx(predicted(scenario(), "share:a"))


@pytest.mark.parametrize(
    "text",
    [
        "0.6,0.3,0.1\n0.3,0.5,0.2\n0.1,0.2,0.7",
        "Our table\n\ngrammar;x;y;z\nc;0,1;0,2;0,7\nA;0,6;0,3;0,1\nb;0,3;0,5;0,2\n;;;",
        "x\ty\tz\n60%\t30%\t10%\n30%\t50%\t20%\n10%\t20%\t70%",
        "z,y,x,name,note\n.6,.3,.1,a,ok\n.3,.5,.2,b,ok\n.1,.2,.7,c,ok",
        "g,x,y,z,Total\na,.6,.3,.1,1\nb,.3,.5,.2,1\nc,.1,.2,.7,1\nTotal,1,1,1,3",
        ",1,2,3\na,.6,.3,.1\nb,.3,.5,.2\nc,.1,.2,.7",
        "0,1,2\n0.6,0.3,0.1\n0.3,0.5,0.2\n0.1,0.2,0.7",
        ",0,1,2\n0,0.6,0.3,0.1\n1,0.3,0.5,0.2\n2,0.1,0.2,0.7",
    ],
)
def test_a_likelihood_table_beside_its_scenario(tmp_path, text):
    (tmp_path / "table.csv").write_text(text)
    (tmp_path / "s.toml").write_text(scenario({"language.likelihood": "table.csv"}).to_toml())
    np.testing.assert_allclose(build(tmp_path / "s.toml").spec.language.table, TABLE)


def test_a_scenario_from_objects_is_the_same_data():
    built = scenario(
        language=iterlearn.agents.Finite(tuple("abc"), np.array(TABLE)),
        learners=[{"prior": np.array([0.2, 0.3, 0.5]), "policy": iterlearn.agents.Power(2)}],
    )
    typed = scenario(
        learners=[{"prior": [0.2, 0.3, 0.5], "policy": {"kind": "power", "exponent": 2}}]
    )
    assert iterlearn.predict(built).equals(iterlearn.predict(typed))
    assert iterlearn.predict(built.to_dict()).equals(iterlearn.predict(typed))


def vectors(size):
    weights = st.lists(st.sampled_from([0, 1e-200, 0.1, 1]), min_size=size, max_size=size).filter(
        any
    )
    return weights.map(lambda w: [x / sum(w) for x in w])


def tables(**keys):
    return st.fixed_dictionaries(
        {k: v if isinstance(v, st.SearchStrategy) else st.just(v) for k, v in keys.items()}
    )


def one_of(*values):
    return st.sampled_from(values)


SCALE = one_of(1e-50, 1e-3, 1.0, 1e50)
HALVES = {"shares": {"a": 0.5, "b": 0.5}}
FAMILIES = st.one_of(
    tables(
        language=st.lists(vectors(3), min_size=2, max_size=2).map(finite),
        start=one_of({"grammar": "a"}, HALVES),
        prior=vectors(2),
    ),
    tables(
        language="clitics",
        start=tables(rate=one_of(0, 0.7, 1)),
        prior=tables(sharpness=one_of(0, 1, 200)),
    ),
    tables(language="frequency", start=tables(rate=one_of(0, 0.3)), prior=tables(a=SCALE, b=SCALE)),
    tables(
        language=tables(kind="gaussian", noise=SCALE),
        start=tables(mean=SCALE, variance=SCALE),
        prior=tables(variance=SCALE),
    ),
    tables(
        language=tables(kind="regression", noise=SCALE),
        start={"mean": [1, 2]},
        prior=tables(variance=SCALE),
    ),
    tables(
        language=tables(kind="rafferty", bits=10, hidden=one_of(0, 2)),
        start={"grammar": "0" * 10},
        prior=None,
    ),
    tables(language={"kind": "galves", "enclitic": [1, 9]}, start={"grammar": "CIP"}, prior=None),
)
SCENARIOS = tables(
    family=FAMILIES,
    policy=one_of(
        "sample",
        "map",
        "utility",
        {"kind": "power", "exponent": 0.1},
        {"kind": "power", "exponent": 1e8},
    ),
    rule=one_of(*["bayes"] * 12, "mle", "subset", "trigger", "briscoe", "pearl", "yang"),
    network=one_of(
        "chain",
        "hopped",
        {"kind": "complete", "size": 3},
        {"kind": "random", "size": 4, "neighbours": 1},
    ),
    teaching=tables(
        items=one_of(1, 5, [9, 1, 2], 10**15, {"kind": "sustain", "epsilon": 0.5}),
        teachers=one_of("one", "many", "cohort"),
        redraw=one_of("never", "lesson", "item"),
        parent=one_of(0, 0, 0.5, 1),
        depth=one_of(None, None, 2, "all"),
        turnover=one_of(1, 1, 0.3),
    ),
    shocks=one_of([], [], [], [{"start": 2, "bias": 100}]),
)


def assert_sound(measures):
    for name, values in measures.items():
        assert np.isfinite(values).all(), name
        if name.startswith(("share", "rate", "survival", "within", "unexplained")):
            assert -1e-12 <= values.min() <= values.max() <= 1 + 1e-9, name
    if len(shares := [v for name, v in measures.items() if name.startswith("share")]) > 1:
        np.testing.assert_allclose(sum(shares), 1)


@settings(max_examples=400)
@given(SCENARIOS)
def test_any_scenario_runs_soundly_or_is_refused_by_name(keys):
    family = dict(keys.pop("family"))
    learner = {"prior": family.pop("prior"), "policy": keys.pop("policy"), "rule": keys.pop("rule")}
    made = scenario(**keys, **family, learners=[learner])
    try:
        build(made)
    except iterlearn.InputError as error:
        assert error.key
        return
    for engine in ("mesa", "array"):
        assert_sound(simulated(made, engine, 2))
    with suppress(iterlearn.NoTheory):
        assert_sound(
            {
                name: rows["mean"].to_numpy()
                for name, rows in iterlearn.predict(made).groupby("measure")
            }
        )


JUNK = one_of(
    None,
    True,
    -1,
    0,
    2.5,
    10**30,
    float("inf"),
    float("nan"),
    "",
    "x",
    [],
    [[]],
    [1, "a"],
    {},
    {"kind": 3},
    {"a": []},
)
KEYS = """
    title generations seed engine language language.grammars language.likelihood
    language.likelihood.0 language.marked learners learners.0 learners.0.prior learners.0.policy
    learners.0.rule learners.0.seats network network.size teaching teaching.items teaching.depth
    start start.grammar start.shares start.seats start.seats.a start.groups shocks record
    record.delta sweep sweep.seed
"""
PLACES = one_of(*KEYS.split())


@settings(max_examples=300)
@given(PLACES, JUNK)
def test_junk_anywhere_is_refused_or_harmless(key, value):
    with suppress(iterlearn.InputError):
        table = iterlearn.predict(
            scenario(network={"kind": "complete", "size": 2}).set({key: value})
        )
        assert np.isfinite(table["mean"]).all()


@pytest.mark.parametrize("header", ["grammar,0,1", "g,00,01"])
def test_a_header_of_digits_is_no_grammar(tmp_path, header):
    (tmp_path / "t.csv").write_text(f"{header}\na,0.8,0.2\nEP,0,1\n")
    language = build(
        scenario(language={"kind": "finite", "likelihood": tmp_path / "t.csv"})
    ).spec.language
    assert (language.grammars, language.table.tolist()) == (["a", "EP"], [[0.8, 0.2], [0, 1]])


@pytest.mark.parametrize(
    ("key", "value"), [("shocks", [{"start": 1650, "bias": 1}]), ("learners", [{"share": 1}, {}])]
)
def test_a_setting_that_does_nothing_gets_a_notice(key, value):
    with pytest.warns(iterlearn.Notice, match=key):
        iterlearn.predict(iterlearn.Scenario.read("surge").set({key: value}))
