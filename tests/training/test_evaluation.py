import pytest

from driver_monitor import InputError
from driver_monitor.training.datasets.sample import Sample
from driver_monitor.training.evaluation import Answer, split, summarise
from driver_monitor.training.examples import Example


def example(label="anger", person="a", readable=True):
    return Example(Sample("image", None, label, person), None, readable, None)


def test_figures_that_can_be_counted_by_hand():
    figures = summarise(
        [
            Answer(example(), "anger", 0.95),
            Answer(example(), "fear", 0.95),
            Answer(example(readable=False), "anger", 0.9),
            Answer(example(readable=False), None, 0),
            Answer(example("fear", "b"), "fear", 0.7),
        ]
    )
    assert (figures["accuracy"], figures["accuracy_with_guesses"]) == (0.4, 0.6)
    assert (figures["missed"], figures["unreliable"]) == (0.2, 0.2)
    assert (figures["recall"], figures["balanced_accuracy"]) == ({"anger": 0.25, "fear": 1}, 0.625)
    assert figures["people"] == {"a": 0.25, "b": 1}
    assert figures["confusion"]["anger"] == {"anger": 1, "fear": 1, "no reading": 2}
    assert figures["calibration_error"] == pytest.approx((2 * 0.45 + 0.3) / 3)


def test_no_person_is_on_both_sides_of_a_split():
    examples = [example(person=name) for name in "abcdefg" * 3]
    folds = list(split(examples, 3, by_person=True, seed=0))
    for train, test in folds:
        assert not {e.sample.person for e in train} & {e.sample.person for e in test}
        assert len(train) + len(test) == len(examples)
    assert sorted(id(e) for _, test in folds for e in test) == sorted(map(id, examples))


@pytest.mark.parametrize(
    ("people", "message"), [([None] * 4, "--split frames"), ("aabb", "2 people")]
)
def test_a_split_by_person_needs_people(people, message):
    with pytest.raises(InputError, match=message):
        list(split([example(person=name) for name in people], 3, by_person=True, seed=0))
