"""`specjudge ack`, and the file that it shares with people."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from specjudge.domain.errors import UsageError
from specjudge.store.acks import FILE_NAME, Ack, Acks, today
from tests.notify.nights import Nights, failing, passing, unsure


@pytest.fixture
def nights(tmp_path):
    return Nights(tmp_path)


def ack_of(verdict, reason="Known", days=3):
    return Ack(check=verdict.check.id, signature=verdict.signature, reason=reason, until=today() + timedelta(days))


def entry(title, until="2999-01-01"):
    verdict = failing(title)
    return (
        f'[[ack]]\ncheck = "{verdict.check.id}"\nsignature = "{verdict.signature}"\nreason = "Known"\nuntil = {until}\n'
    )


def test_an_ack_covers_one_way_of_failing_for_14_days_and_changes_no_verdict(nights):
    nights.store(failing("total"), failing("plan"))
    reason = 'See "PAY-12" \\ [[ack]] é'
    nights.ok("ack", "--page", "billing", "--item", "total", "--reason", reason, "--by", "qa")
    acks = Acks(nights.root)
    found = acks.covering(failing("total", actual="$0.00"))
    assert (found.reason, found.by, found.until) == (reason, "qa", today() + timedelta(14))
    assert [acks.covering(v) for v in (failing("plan"), failing("total", clause="c2"), unsure("total"), passing("total"))] == [None] * 4  # fmt: skip
    assert nights.ok("show", "--json").verdict("total") == "fail PRODUCT_DEFECT"


def test_an_ack_holds_through_its_last_day(tmp_path):
    Acks(tmp_path).add([ack_of(failing("a"), days=0), ack_of(failing("b"), days=-1)])
    assert Acks(tmp_path).covering(failing("a")) and not Acks(tmp_path).covering(failing("b"))


def test_a_page_is_acked_listed_and_removed(nights):
    nights.store(failing("a"), failing("b"), unsure("c"), passing("d"), failing("e", "team"))
    nights.ok("ack", "--page", "billing", "--reason", "Known", "--until", "2999-01-01")
    Acks(nights.root).add([ack_of(failing("e", "team"), days=-1)])
    nights.store(failing("a", clause="c2"), passing("b"), unsure("c"))
    nights.store(passing("c", base_url="https://preview.shop.test"))
    listed = nights.ok("ack", "--list").stdout.splitlines()
    assert [line.split()[0] for line in listed[::2]] == ["lapsed", "passing", "active", "expired"]
    assert "until 2999-01-01" in listed[1]
    nights.ok("ack", "--remove", "--item", "billing-a")
    assert [one.title for one in Acks(nights.root).entries] == ["b", "c", ""]
    nights.ok("ack", "--remove", "--page", "billing")
    assert [one.check for one in Acks(nights.root).entries] == ["team-e"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("--item", "total", "--reason", " "), "--reason"),
        (("--reason", "x"), "--page"),
        (("--remove",), "--page"),
        (("--item", "total", "--reason", "x", "--until", "2020-01-01"), "has passed"),
        (("--item", "totl", "--reason", "x"), "billing-total  total"),
        (("--item", "plan", "--reason", "x"), "nothing to ack"),
        (("--item", "twin", "--reason", "x"), "twin-2"),
        (("--item", "total", "--remove"), "No ack matches"),
    ],
)
def test_a_wrong_request_is_exit_2_and_writes_nothing(nights, arguments, said):
    nights.store(failing("total"), passing("plan"), failing("twin", id="twin-1"), failing("twin", id="twin-2"))
    outcome = nights.run("ack", *arguments)
    assert outcome.code == 2 and said in outcome.stderr and not (nights.root / FILE_NAME).exists()


@pytest.mark.parametrize("gone", "abc")
def test_removing_an_entry_keeps_every_comment(nights, gone):
    path = nights.write(FILE_NAME, "\n".join(f"# about {title}\n{entry(title)}" for title in "abc") + "# the end")
    Acks(nights.root).remove(lambda one: one.check == f"billing-{gone}")
    kept = [f"# about {title}\n{entry(title) * (title != gone)}" for title in "abc"]
    assert path.read_text() == "\n".join(kept) + "# the end\n"


def test_acking_again_renews_in_place_and_another_failure_is_added(nights):
    path = nights.write(FILE_NAME, "\ufeff# ours\r\n" + entry("a").replace('"Known"', '"Known"  # why').rstrip())
    again, other = ack_of(failing("a"), "Still known"), ack_of(failing("a", clause="c2"))
    Acks(nights.root).add([again, other])
    assert Acks(nights.root).entries == [again, other]
    assert path.read_text().startswith("# ours\n") and '"Still known"  # why' in path.read_text()


def test_writers_at_once_lose_no_entry(tmp_path):
    readers = [Acks(tmp_path) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: readers[n].add([ack_of(failing(f"check {n}"))]), range(8)))
    assert len(Acks(tmp_path).entries) == 8


def test_a_form_that_cannot_be_edited_is_read_and_left_alone(nights):
    text = f"ack = [{{ {', '.join(entry('a').splitlines()[1:])} }}]\n"
    path, acks = nights.write(FILE_NAME, text), Acks(nights.root)
    assert acks.covering(failing("a"))
    with pytest.raises(UsageError, match="is unchanged"):
        acks.add([ack_of(failing("b"))])
    assert path.read_text() == text


@pytest.mark.parametrize("until", ['"2999-01-01"', "2999-01-01T09:00:00Z"])
def test_a_date_may_be_quoted_or_have_a_time(nights, until):
    nights.write(FILE_NAME, entry("a", until))
    assert str(Acks(nights.root).covering(failing("a")).until) == "2999-01-01"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (entry("a") + entry("b", '"01/02/2027"'), "entry 2: until is 01/02/2027, and must be a date"),
        (entry("a").replace("until", "untill"), "untill is not a known key. Did you mean until"),
        (entry("a").replace('"Known"', '" "'), "reason is empty"),
        (entry("a").replace('"Known"', "12"), "reason must be text"),
        (entry("a").replace('signature = "', 'signature = "x'), "signature is not one"),
        ('[[ack]]\ncheck = "a"\nreason = "x"', "it has no signature and no until"),
        (entry("a").replace("[[ack]]", "[ack]"), "double brackets"),
        (entry("a").replace("[[ack]]", "[[acks]]"), "acks is not a known key"),
        (f"<<<<<<< HEAD\n{entry('a')}", "not valid TOML.*line 1"),
        ("schema = 2", "Upgrade"),
    ],
)
def test_a_mistake_in_the_file_is_named(nights, text, said):
    nights.write(FILE_NAME, text)
    with pytest.raises(UsageError, match=said):
        Acks(nights.root)
