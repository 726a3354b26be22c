import pytest

from driver_monitor import InputError, Settings
from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.expression.loading import load_classifier
from driver_monitor.training.datasets import read_dataset
from driver_monitor.training.datasets.sample import Sample
from driver_monitor.training.evaluation import Answer, answer, split, summarise
from driver_monitor.training.examples import Example, read_examples
from driver_monitor.training.provenance import people_in, seen_people
from driver_monitor.training.study import Study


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


def test_the_shipped_models_on_a_fifth_of_fer_plus(data):
    scored = [s for s in read_dataset(data / "fer2013") if s.part == "test" and s.label in EMOTIONS]
    assert len(scored) == 2710
    faces = read_examples(
        [scored[::5]], Settings().face, views=0, seed=0, jobs=1, cache_folder=None
    )
    assert not Study(note=print).seen_by_face_stage(people_in(faces))
    for name, least in (("wrf", 0.75), ("fused", 0.85)):
        model = load_classifier(Settings(classifier=name))
        assert summarise(answer(model, faces))["accuracy"] >= least
        assert not seen_people(model.metadata, people_in(faces))
