"""The real docker client against a mock engine, and the real kubectl against a real API server."""

import re

import pytest

from rtk.filters.channel import Channel
from rtk.filters.contract import Run
from tests.filters.captures import filtered, select
from tests.filters.services import serving
from tests.support import TOOLS_HOME

needs_docker = pytest.mark.needs("docker")
needs_cluster = pytest.mark.needs("kubectl", "kube-apiserver", "etcd", "openssl")
BUILD = ["docker", "build", "."]
STEP = "#5 [2/2] RUN make\n" + "".join(f"#5 0.{n} compiling part {n}\n" for n in range(30))


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("docker"), "cloud.yaml", "docker", "python ../engine.py") as service:
        yield service


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("kube"), "cloud.yaml", "kubernetes", "python ../cluster.py") as service:
        yield service


@pytest.mark.parametrize(
    "command",
    [
        "docker ps -af status=exited",
        "docker logs -tn 5 web",
        "docker build -t app -f Dockerfile.quiet .",
        "docker run --rm -e A=1 -v /a:/b app pytest -it",
        "docker run -dp 80:80 app",
        "docker exec -u app db psql -c q",
        "docker compose -f dev.yaml logs web",
        "docker container ls -a",
        "docker container logs web",
        "docker image ls",
        "docker image pull app",
        "docker pull app",
        "docker buildx build --platform linux/arm64 -t app .",
        "docker buildx --builder ci build .",
        "docker compose up -d --build",
        "kubectl get pods -o=wide",
        "docker compose exec -T web pytest",
        "kubectl -n web get pods -owide",
        "kubectl get -f shop.yaml",
        "kubectl get pods -nweb",
        "kubectl logs -p web -cfront",
        "kubectl apply -f shop.yaml",
    ],
)
def test_is_condensed(command):
    assert select(command.split())


@pytest.mark.parametrize(
    "command",
    [
        "docker ps --format json",
        "docker ps -aq",
        "docker logs -tf web",
        "docker logs web --follow",
        "docker build --progress=rawjson .",
        "docker build -o - .",
        "docker run --rm --name x -it app",
        "docker run -p 80:80 app",
        "docker exec -i db psql",
        "docker exec db psql -Atc q",
        "docker exec web cat app.py",
        "docker run --entrypoint /bin/cat app notes",
        "docker exec web git status --porcelain",
        "docker container",
        "docker container ls -q",
        "docker container inspect web",
        "docker container logs -f web",
        "docker container run -it app",
        "docker image ls --format json",
        "docker image save app",
        "docker buildx ls",
        "docker buildx build --output type=tar .",
        "docker pull -q app",
        "docker compose up",
        "docker compose -f dev.yaml logs -f",
        "docker compose config",
        "docker compose --progress json up -d",
        "kubectl get pods -Aw",
        "kubectl get pods -ojson",
        "kubectl get pods --output yaml",
        "kubectl get --raw /healthz",
        "kubectl logs -f web",
        "kubectl apply -f shop.yaml -o=name",
    ],
)
def test_runs_untouched(command):
    assert select(command.split()) is None


@needs_docker
def test_docker_ps_keeps_an_empty_cell_in_its_place(engine):
    header, *rows = (line.split("|") for line in engine.both("docker ps -a")[1].splitlines())
    worker = dict(zip(header, rows[-1], strict=True))
    assert (worker["STATUS"], worker["PORTS"], worker["NAMES"]) == ("Exited (137) 5 minutes ago", "", "shop-worker-1")


@needs_docker
@pytest.mark.needs(TOOLS_HOME / "cloud/bin/docker-compose")
@pytest.mark.parametrize("command", ["docker logs shop-api-1", "docker compose logs api"])
def test_docker_logs_count_repeats_and_keep_the_error(engine, command):
    bare, short = engine.both(command)
    assert "GET /health 200 [x39 until 2025-12-01 10:06:20]" in short
    assert all(line in short for line in bare.splitlines() if "/health" not in line)


@needs_docker
def test_docker_passes_on_errors_and_the_containers_status(engine):
    assert "No such container: absent" in engine.both("docker logs absent")[1]
    done = engine.run("rtk docker exec shop-api-1 ./wait")
    assert (done.returncode, done.stdout) == (3, b"waiting for the database [x12]\ndatabase is not reachable\n")


@needs_docker
def test_a_failed_legacy_build_keeps_its_failing_step(engine):
    engine.env["DOCKER_BUILDKIT"] = "0"
    bare, short = engine.both("docker build .")
    assert short.splitlines()[-4:] == bare.splitlines()[-4:]
    assert "Collecting" not in short
    assert "is yanked" in short


def test_a_step_that_fails_after_a_pause_shows_its_earlier_output():
    parts = []
    run = Run("/", lambda lines: "ab12c")
    channel = Channel(select(BUILD), run, parts.append, strict=True)
    for text in (STEP, "#5 ERROR: exit code: 2\n"):
        channel.feed(text.encode())
        channel.advance()
        channel.release()
    run.status = 1
    channel.finish()
    expected = ["[2/2] RUN make", *(f"compiling part {n}" for n in range(30)), "ERROR: exit code: 2"]
    assert b"".join(parts).decode().splitlines() == expected


def test_a_pull_keeps_its_digest_and_outcome():
    layers = "".join(f"0123456789a{n}: {state}\n" for state in ("Pulling fs layer", "Pull complete") for n in range(3))
    outcome = "Digest: sha256:77af\nStatus: Downloaded newer image for app:3\n"
    assert filtered(["docker", "pull", "app:3"], f"3: Pulling from library/app\n{layers}{outcome}") == outcome


def test_a_killed_build_says_where_it_stood():
    shown = filtered(BUILD, STEP, -9)
    assert shown.startswith("unfinished: [2/2] RUN make\n")
    assert "compiling part 29" in shown


def test_a_good_steps_output_is_hidden_only_if_it_is_stored_and_was_not_asked_for():
    output, store = STEP + "#5 DONE 1.0s\n", []
    assert filtered(BUILD, output, store=store) == "1 step done\n[30 lines of step output: rtk recall ab12c]\n"
    assert "compiling part 7" in store
    assert "compiling part 7" in filtered(BUILD, output, store=False)
    assert "compiling part 7" in filtered([*BUILD, "--progress=plain"], output)


@needs_cluster
@pytest.mark.parametrize("command", ["get pods,configmaps --show-labels", "describe pod worker", "describe node"])
def test_kubectl_loses_only_padding(cluster, command):
    def words(text):
        return [
            word for word in text.replace("|", " ").split() if word.strip("-") and not re.fullmatch(r"(\d+[ms])+", word)
        ]

    bare, short = cluster.both(f"kubectl {command}")  # ages, such as 4s, move on between the two runs
    assert words(short) == words(bare)
    assert len(short) < 0.9 * len(bare)


@needs_cluster
def test_kubectl_describe_keeps_the_spaces_in_values(cluster):
    assert "port:    80\nhosts:\n    - a\n" in cluster.both("kubectl describe configmap api")[1]
    assert "a:   b" in cluster.both("kubectl describe pod worker")[1]


@needs_cluster
def test_kubectl_logs_and_apply(cluster):
    retries, last = cluster.both("kubectl logs worker-5f6b8-p9z3c")[1].splitlines()
    assert "[x30 until" in retries
    assert "giving up" in last
    bare = cluster.run("sed -i '$s/80/81/' shop.yaml; kubectl apply -f shop.yaml").stdout
    shown = filtered(["kubectl", "apply", "-f", "shop.yaml"], bare)  # in a wrapper, a pause would split the group
    assert shown.endswith("; configmap/: api db cache\nconfigmap/search configured\n")
