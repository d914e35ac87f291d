"""The disk and the threads that queries use, and that they are given back however a query ends."""

import contextlib
import os
import signal
from pathlib import Path

import pytest

from client import asking, read_answer
from mock_solr import invented_export, wait_for

ANY = "solrstream_collections *;"
IDS = 'export(reviews, q="*:*", fl="id", sort="id asc")'
SORTED = f'sort({IDS}, by="id desc")'
SMALL_MEMORY = f"{ANY} solrstream_max_memory 8m;"
ROWS = 12_000  # in each of two shards: three times that memory


def open_files(server, folder):
    """The targets of the workers' descriptors in that folder."""
    targets = []
    for descriptor in (each for pid in server.worker_pids() for each in Path(f"/proc/{pid}/fd").iterdir()):
        with contextlib.suppress(FileNotFoundError):
            targets.append(os.readlink(descriptor))
    return [target for target in targets if target.startswith(str(server.folder / folder))]


@pytest.fixture
def large(mock):
    mock.on("/export", invented_export(ROWS))
    return mock.address


@pytest.mark.parametrize(("directive", "folder"), [("", "body_temp"), ("solrstream_temp_path @DIR@/spill;", "spill")])
def test_a_sort_spills_to_files_without_a_name(nginx, large, directive, folder):
    server = nginx.gateway(SMALL_MEMORY, seed=large, http=directive)
    with asking(server, SORTED, optimize=False) as connection:
        wait_for(lambda: any(target.endswith("(deleted)") for target in open_files(server, folder)))
        wait_for(lambda: not list((server.folder / folder).iterdir()))
        ids = [row["id"] for row in read_answer(connection).tuples()]
    assert ids == sorted(set(ids), reverse=True)
    assert len(ids) == 2 * ROWS
    wait_for(lambda: not open_files(server, folder))


def test_a_client_that_leaves_frees_the_disk(nginx, large):
    server = nginx.gateway(SMALL_MEMORY, seed=large)
    with asking(server, SORTED, optimize=False):
        wait_for(lambda: open_files(server, "body_temp"))
    wait_for(lambda: not open_files(server, "body_temp"))


@pytest.mark.parametrize("size", ["0", "2m"])
def test_the_limits_stop_what_holds_rows_but_not_what_streams(nginx, large, size):
    server = nginx.gateway(f"{SMALL_MEMORY} solrstream_max_spill {size};", seed=large)
    assert len(server.stream(IDS)) == 2 * ROWS
    message = server.error(SORTED, optimize=False)
    assert "solrstream_max_memory" in message
    assert "solrstream_max_spill" in message


def test_a_folder_that_is_gone_fails_the_query(nginx, large):
    server = nginx.gateway(f"{SMALL_MEMORY} solrstream_temp_path @DIR@/spill;", seed=large)
    server.expect_in_log("solrstream: cannot (create a file in|read folder)")
    (server.folder / "spill").rmdir()
    assert "temporary file" in server.error(SORTED, optimize=False)
    assert "cannot create a file in" in server.log()


def products(count):
    """Spends nearly all of its time in that many calls to BLAS. Every cell of each product is 1."""
    column = "transpose(matrix(repeat(1, 1024)))"
    steps = "".join(f"p{step + 1}=matrixMult(p{step}, m), " for step in range(count))
    return (
        f"let(p0=matrixMult({column}, matrix(repeat(1, 1024))), m=scalarDivide(1024, p0), {steps}"
        f"total=grandSum(p{count}))"
    )


def wait_for_a_job(server):
    (worker,) = server.worker_pids()

    def pool_ticks():
        threads = [path for path in Path(f"/proc/{worker}/task").iterdir() if path.name != str(worker)]
        return sum(int((path / "stat").read_text().rpartition(")")[2].split()[11]) for path in threads)

    wait_for(lambda: pool_ticks() >= 2)


@pytest.fixture
def calculator(nginx):
    def start(directives="", main=""):
        return nginx.gateway(f"{ANY} solrstream_max_memory 2g; {directives}", main=main)

    return start


def test_other_queries_are_answered_while_jobs_run(calculator):
    server = calculator()
    with asking(server, products(100)) as connection:
        wait_for_a_job(server)
        assert server.stream("tuple(a=add(1, 2))") == [{"a": 3}]
        connection.sock.setblocking(False)
        with pytest.raises(BlockingIOError):
            connection.sock.recv(1)


def test_clients_leave_while_their_jobs_run_or_wait(calculator):
    server = calculator(main="thread_pool default threads=1;")
    with asking(server, products(100)), asking(server, products(100)), asking(server, products(100)):
        wait_for_a_job(server)
    assert server.stream(products(1)) == [{"total": 1024 * 1024}]
    wait_for(lambda: (server.folder / "access.log").read_text().count(" 499 ") == 3)


def test_the_timeout_passes_during_a_job(calculator):
    assert "solrstream_timeout" in calculator("solrstream_timeout 300ms;").error(products(100))


def test_a_reload_lets_jobs_finish(calculator):
    server = calculator()
    with asking(server, products(5)) as connection:
        wait_for_a_job(server)
        server.reload()
        assert read_answer(connection).tuples() == [{"total": 1024 * 1024}]
    wait_for(lambda: "exited with code 0" in server.log())


@pytest.mark.parametrize("ending", [signal.SIGQUIT, signal.SIGTERM])
def test_a_worker_that_must_end_waits_for_its_job(calculator, ending):
    server = calculator(main="worker_shutdown_timeout 10ms;")
    with asking(server, products(100)):
        wait_for_a_job(server)
        server.process.send(ending)
        assert server.process.await_exit(60)
    assert "exited with code 0" in server.log()
