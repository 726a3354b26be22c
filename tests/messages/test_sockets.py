import json
import stat
import threading
import time
from contextlib import closing

import pytest
import zmq

from driver_monitor import DriverState, InputError, PublisherSilentError, Subscriber
from driver_monitor.messages.publisher import Publisher
from driver_monitor.messages.stamper import Stamper
from tests.support import free_port, json_lines, started


@pytest.fixture
def send(endpoint):
    """Publishes a message, once a subscriber is there to get it."""
    with zmq.Context() as context, context.socket(zmq.XPUB) as publisher:
        publisher.linger, publisher.rcvtimeo = 0, 10_000
        publisher.bind(endpoint)
        subscriptions = []

        def send(raw=None, **changes):
            if not subscriptions:
                subscriptions.append(publisher.recv())
            fields = Stamper("camera").stamp(DriverState(status="no_face")).as_dict()
            publisher.send(raw or json.dumps(fields | changes).encode())

        yield send


def delivers(publisher, subscriber):
    for _ in range(100):
        publisher.send(Stamper("camera").stamp(DriverState(status="no_face")))
        try:
            return subscriber.receive(0.1).status == "no_face"
        except PublisherSilentError:
            continue
    return False


def test_a_recorder_that_fell_behind_keeps_the_old_messages_and_ends(endpoint, send):
    with started("watch", "--endpoint", endpoint, "--json", "--until-stopped") as watch:
        send(publish_ns=1)
        send(publish_ns=2, status="stopped")
        assert watch.wait(30) == 0
        assert [line["publish_ns"] for line in json_lines(watch.stdout.read())] == [1, 2]


def test_a_subscriber_can_wait_for_ever(endpoint, send):
    with Subscriber(endpoint) as subscriber:
        send(valid_for_ms=60_000)
        assert subscriber.receive(float("inf")).status == "no_face"


def test_silence_is_reported(endpoint):
    with (
        Subscriber(endpoint) as subscriber,
        pytest.raises(PublisherSilentError, match="no message"),
    ):
        subscriber.receive(0.05)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"publish_ns": 1}, "too old"),
        ({"origin": "recording"}, "from a recording"),
        ({"origin": "replay"}, "from a replay"),
        ({"raw": b"\xff not JSON"}, "not driver states"),
    ],
)
def test_what_is_not_the_driver_now_is_rejected(endpoint, send, message, cause):
    with Subscriber(endpoint) as subscriber:
        send(**message)
        with pytest.raises(PublisherSilentError, match=cause):
            subscriber.receive(0.5)
        send(seq=7, a_later_field={"level": 3})
        assert subscriber.receive(5).seq == 7


def test_a_message_grows_old_while_it_waits_to_be_read(endpoint, send):
    with Subscriber(endpoint) as subscriber:
        send(valid_for_ms=100)
        time.sleep(0.3)
        with pytest.raises(PublisherSilentError, match="too old"):
            subscriber.receive(0.05)


@pytest.mark.parametrize(("newest_only", "expected"), [(True, 9), (False, 0)])
def test_a_slow_subscriber_skips_ahead_unless_told_not_to(endpoint, send, newest_only, expected):
    with Subscriber(endpoint, newest_only=newest_only) as subscriber:
        for seq in range(10):
            send(seq=seq, valid_for_ms=60_000)
        time.sleep(0.3)
        assert subscriber.receive().seq == expected


def test_on_another_host_only_what_arrives_while_waiting_counts(endpoint, send):
    with Subscriber(endpoint, same_host=False) as subscriber:
        send(seq=1)
        time.sleep(0.3)
        later = threading.Timer(0.3, send, kwargs={"seq": 2, "publish_ns": 1})
        later.start()
        assert subscriber.receive(5).seq == 2
        later.join()


def test_the_default_endpoint_is_private_and_subscribers_find_it(runtime):
    with closing(Publisher()) as publisher, Subscriber() as subscriber:
        assert delivers(publisher, subscriber)
    assert stat.S_IMODE((runtime / "driver-monitor").stat().st_mode) == 0o700


@pytest.mark.parametrize("transport", ["ipc", "tcp"])
def test_a_second_publisher_is_refused_and_the_first_goes_on(endpoint, transport):
    address = endpoint if transport == "ipc" else f"tcp://localhost:{free_port()}"
    with closing(Publisher(address)) as first:
        with pytest.raises(InputError, match="in use"):
            Publisher(address)
        with Subscriber(address) as subscriber:
            assert delivers(first, subscriber)


def test_a_stalled_subscriber_costs_the_others_nothing_and_its_queue_is_bounded(endpoint):
    stamper, state = Stamper("camera"), DriverState(status="no_face", valid_for_ms=10**6)
    with (
        closing(Publisher(endpoint)) as publisher,
        Subscriber(endpoint, newest_only=False) as reader,
        zmq.Context() as context,
        context.socket(zmq.SUB) as stalled,
    ):
        stalled.rcvhwm, stalled.linger = 1, 0
        stalled.subscribe(b"")
        stalled.connect(endpoint)
        while not stalled.poll(10):
            assert delivers(publisher, reader)
        for seq in range(3000):
            time.sleep(1e-4)  # libzmq looks at most once a millisecond for room in a queue.
            publisher.send(stamper.stamp(state))
            while (received := reader.receive(10)).run_id != state.run_id:
                pass
            assert received.seq == seq
        kept = 0
        while stalled.poll(300):
            kept += bool(stalled.recv())
    assert kept < 1500  # Nearly all of those wait in the kernel's buffer, which is of a fixed size.


def test_another_programs_socket_is_left_alone(endpoint, send):
    with pytest.raises(InputError, match="in use"):
        Publisher(endpoint)


def test_a_file_at_the_endpoint_is_not_deleted(runtime):
    (runtime / "notes").write_text("mine")
    with pytest.raises(InputError, match="not a socket"):
        Publisher(f"ipc://{runtime}/notes")
    assert (runtime / "notes").read_text() == "mine"


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("5555", "bad endpoint"),
        ("tcp://*:5555", "not a port on loopback"),
        ("tcp://127.0.0.1:99999", "no port"),
        ("ipc://@abstract", "give a path"),
        ("ipc://{runtime}/" + "x" * 107, "107 bytes"),
        ("ipc://{runtime}/missing/state.sock", "No such file"),
    ],
)
def test_a_bad_endpoint_is_named(runtime, address, cause):
    with pytest.raises(InputError, match=cause):
        Publisher(address.format(runtime=runtime))
