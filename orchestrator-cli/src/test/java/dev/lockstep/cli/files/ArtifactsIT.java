package dev.lockstep.cli.files;

import static dev.lockstep.cli.harness.Sandbox.eventually;
import static dev.lockstep.files.TestFiles.describe;
import static dev.lockstep.files.TestFiles.noise;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import dev.lockstep.cli.harness.InProcessCluster;
import dev.lockstep.cli.harness.TestJob;
import dev.lockstep.client.PhaseStatus;
import dev.lockstep.files.TestFiles;
import dev.lockstep.value.Limits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ArtifactsIT extends FilesFixture {
    @RegisterExtension
    static final InProcessCluster CLUSTER = new InProcessCluster();

    @BeforeAll
    static void start() throws Exception {
        startAgents(CLUSTER);
    }

    @Override
    InProcessCluster cluster() {
        return CLUSTER;
    }

    /** The commands are processes, whose locale is UTF-8 whatever this JVM's is. */
    @Test
    void oddFilesArriveIntactUnderRun() {
        CLUSTER.shell(OddFiles.script("lockstep run odd.yaml --workers 2", "--zk="))
                .succeeds();
    }

    @Test
    void filesGoOutThroughAPipelineAndComeBack() throws IOException {
        for (int sample = 0; sample < 4; sample++) {
            TestFiles.write(path("samples/reads/s " + sample + ".fq"), noise(300_000 * sample, sample));
        }
        TestJob job = submit("samples", """
                phases:
                  - {name: index, artifacts: true, run: 'echo idx > "$LOCKSTEP_ARTIFACTS/idx"'}
                  - name: trim
                    needs: []
                    each_file: reads/*.fq
                    artifacts: true
                    run: cp "$ITEM" "$LOCKSTEP_ARTIFACTS/trimmed"; echo "$LOCKSTEP_WORKER $PWD" >> "$LOCKSTEP_OUTPUT"
                  - name: align
                    follows: trim
                    inputs: [index]
                    artifacts: true
                    run: |
                      cmp "$ITEM" "$LOCKSTEP_INPUTS/trim.files/trimmed"; grep -x idx "$LOCKSTEP_INPUTS/index.files/0/idx"
                      mv "$LOCKSTEP_INPUTS/trim.files/trimmed" "$LOCKSTEP_ARTIFACTS/${ITEM#reads/}"
                  - {name: report, inputs: [align], run: 'cd "$LOCKSTEP_INPUTS"; ls align.files/*/* >> "$LOCKSTEP_OUTPUT"'}
                """).succeeds();

        assertThat(job.output("report"))
                .containsExactly(
                        "align.files/0/s 0.fq", "align.files/1/s 1.fq", "align.files/2/s 2.fq", "align.files/3/s 3.fq");
        assertThat(job.phase("align").artifacts()).isEqualTo(new PhaseStatus.Artifacts(4, 1_800_000));
        assertThat(job.phase("report").artifacts()).isNull();
        assertThat(job.command("fetch", "--to", path("aligned").toString())
                        .succeeds()
                        .out())
                .startsWith("fetched 4 files (1.7 MiB) of phase align into ");
        assertThat(describe(path("aligned"))).isEqualTo(describe(path("samples/reads")));
        for (String place : job.output("trim")) {
            String worker = place.substring(0, 1);
            assertThat(Path.of(place.substring(2), "reads").toFile().list())
                    .containsExactlyInAnyOrderElementsOf(
                            Stream.concat(job.tasks("trim").stream(), job.tasks("align").stream())
                                    .filter(task -> task.worker().equals(worker))
                                    .map(task -> task.item().substring(6))
                                    .distinct()
                                    .toList());
        }
    }

    @Test
    void onlyTheAcceptedAttemptsFilesAreSeenAndNoTaskChangesWhatAnotherReads() {
        TestJob job = submit("accepted", """
                phases:
                  - name: make
                    count: 3
                    artifacts: true
                    retries: 1
                    retry_delay: 1ms
                    allow_failures: 1
                    run: |
                      [ $LOCKSTEP_INDEX = 2 ] && exit
                      echo good > "$LOCKSTEP_ARTIFACTS/$LOCKSTEP_ATTEMPT"; [ $LOCKSTEP_INDEX$LOCKSTEP_ATTEMPT = 02 ]
                  - name: read
                    inputs: [make]
                    count: 6
                    labels: {on: b}
                    parallel: 1
                    run: |
                      cd "$LOCKSTEP_INPUTS/make.files"; echo $(find . -mindepth 1 | sort) $(cat 0/2) >> "$LOCKSTEP_OUTPUT"
                      case $LOCKSTEP_INDEX in 0) echo evil 1<> 0/2;; 1) rm 0/2;; 2) touch 2/x;; 3) rm -r "$PWD";; esac
                """).succeeds();
        assertThat(job.output("read")).hasSize(6).containsOnly("./0 ./0/2 ./2 good");
    }

    @Test
    void eachFileFromGivesEveryFileOfEveryTaskAndNamesThoseThatFail() {
        TestJob job = submit("each", """
                phases:
                  - name: make
                    count: 3
                    artifacts: true
                    run: cd "$LOCKSTEP_ARTIFACTS"; mkdir d; for n in $(seq $LOCKSTEP_INDEX); do echo $LOCKSTEP_INDEX.$n > d/f$n; done
                  - name: each
                    each_file_from: make
                    matrix: {m: [x, y]}
                    allow_failures: 1
                    run: '[ $LOCKSTEP_INDEX != 5 ]; echo $(cat "$ITEM") $m >> "$LOCKSTEP_OUTPUT"'
                  - {name: report, inputs: [each], run: 'cat "$LOCKSTEP_INPUTS/each.failed" >> "$LOCKSTEP_OUTPUT"'}
                """).succeeds();
        assertThat(job.output("each")).containsExactly("1.1 x", "1.1 y", "2.1 x", "2.1 y", "2.2 x");
        assertThat(job.tasks("each").get(4).item()).isEqualTo("d/f2 m=x");
        assertThat(job.output("report")).containsExactly("5\t1\td/f2 m=y");
    }

    @Test
    void aLoopReadsItsLastRoundAndFreesOlderOnes() throws IOException {
        TestJob job = submit("loop", """
                phases:
                  - name: rounds
                    repeat: 6
                    phases:
                      - name: step
                        inputs: [step]
                        artifacts: true
                        run: (cat "$LOCKSTEP_INPUTS"/step.files/*/n || true; echo $LOCKSTEP_ROUND) > "$LOCKSTEP_ARTIFACTS/n"
                """).succeeds();
        job.command("fetch", "--to", path("last").toString()).succeeds();
        job.command("fetch", "--round", "4", "--to", path("before").toString()).succeeds();
        assertThat(CLUSTER.read("last/n")).isEqualTo("0\n1\n2\n3\n4\n5\n");
        assertThat(CLUSTER.read("before/n")).isEqualTo("0\n1\n2\n3\n4\n");
        job.command("fetch", "--round", "0").isRefused("the rounds that are kept: 4, 5");
        eventually("two rounds of two blobs, twice")
                .until(() -> AGENTS.stream()
                                .mapToInt(agent -> blobsOf(job, agent).size())
                                .sum()
                        == 8);
    }

    @Test
    void fetchWritesNothingIfAnythingConflicts() throws IOException {
        TestJob job = submit("clash", """
                phases:
                  - {name: same, count: 2, artifacts: true, run: 'cd "$LOCKSTEP_ARTIFACTS"; echo x > same; mkdir d; echo y > d/$LOCKSTEP_INDEX'}
                  - {name: differ, count: 2, artifacts: true, run: 'cd "$LOCKSTEP_ARTIFACTS"; echo x > a; echo $LOCKSTEP_INDEX > z'}
                  - {name: none, run: 'test -z "${LOCKSTEP_ARTIFACTS+set}"'}
                """).succeeds();
        String out = path("clashed").toString();
        job.command("fetch", "--to", out).isRefused("tasks 0 and 1 made different files named 'z'", "--by-task");
        job.command("fetch", "none").isRefused("keeps no artifacts; those that do: same, differ");
        assertThat(path("clashed")).doesNotExist();
        job.command("fetch", "--to", out, "--by-task").succeeds();
        assertThat(describe(path("clashed"))).containsOnlyKeys("0", "0/a", "0/z", "1", "1/a", "1/z");

        CLUSTER.write("clashed/same", "mine");
        job.command("fetch", "same", "--to", out).isRefused("same exists and is different", "--force");
        assertThat(path("clashed/d")).doesNotExist();
        job.command("fetch", "same", "--to", out, "--force").succeeds();
        assertThat(CLUSTER.read("clashed/same")).isEqualTo("x\n");
        assertThat(job.command("fetch", "same", "--to", out, "-o", "json")
                        .json()
                        .toString())
                .contains("\"files\":0", "\"unchanged\":3");

        Files.createSymbolicLink(Files.createDirectory(path("linked")).resolve("d"), path("clashed/0"));
        job.command("fetch", "same", "--to", path("linked").toString(), "--force")
                .isRefused("d is a link");
    }

    @Test
    void whatCannotBeKeptFailsItsTaskWithTheCause() {
        TestJob job = submit("unkept", """
                phases:
                  - name: make
                    artifacts: true
                    allow_failures: 5
                    items: ['ln -s /etc/passwd out', 'ln -s nowhere broken', 'mkfifo pipe', 'truncate -s 1025G huge', 'rmdir "$PWD"', 'mkdir d; echo x > d/f; ln -s d inside']
                    run: cd "$LOCKSTEP_ARTIFACTS"; eval "$ITEM"
                """).succeeds();
        assertThat(job.tasks("make").subList(0, 5))
                .extracting(task -> task.reason().replace("its artifacts cannot be kept: ", ""))
                .containsExactly(
                        "'out' is a link that leads out of the folder; copy or move the file there",
                        "'broken' is a broken link",
                        "'pipe' is neither a file nor a folder",
                        "they are over the limit of 1 TiB",
                        "LOCKSTEP_ARTIFACTS is no longer a folder");
        job.command("fetch", "--to", path("kept").toString()).succeeds();
        assertThat(CLUSTER.read("kept/inside/f")).isEqualTo("x\n");
    }

    @Test
    void largeFilesAreSentOnceAndKeptForARetry() throws IOException {
        Path data = TestFiles.write(path("large/data"), noise(Limits.FILES_BYTES + Limits.MIB, 1));
        String yaml = "files: data\nphases: [{name: read, run: 'test -e %s; cmp data %s'}]"
                .formatted(path("mended"), path("expected"));
        Files.copy(data, path("expected"));
        Set<Object> before = inodes();
        TestJob first = submit("large", yaml).fails();
        Set<Object> sentFirst = Sets.difference(inodes(), before).immutableCopy();
        TestJob second = submit("large", yaml).fails();
        assertThat(sentFirst).as("five parts and a manifest, twice").hasSize(12);
        assertThat(Sets.difference(inodes(), before)).isEqualTo(sentFirst);

        Files.delete(data);
        first.command("delete").succeeds();
        CLUSTER.write("mended", "");
        second.command("retry").succeeds();
        second.succeeds().command("delete").succeeds();
        eventually("no blobs of the two jobs").until(() -> before.containsAll(inodes()));
    }

    private Set<Object> inodes() {
        return AGENTS.stream()
                .flatMap(agent -> blobsOn(agent).stream())
                .filter(blob -> blob.toString().contains("/files/"))
                .map(blob -> {
                    try {
                        return Files.getAttribute(blob, "unix:ino");
                    } catch (IOException deleted) {
                        return blob;
                    }
                })
                .collect(Collectors.toSet());
    }

    @Test
    void aScheduleKeepsItsFilesUntilItIsRemoved() throws IOException {
        CLUSTER.write("nightly/in/f", "kept");
        String yaml =
                "name: nightly\nschedule: {cron: '0 0 1 1 *'}\nphases: [{name: nightly, each_file: in/*, run: cat $ITEM}]";
        CLUSTER.command(
                        "schedule",
                        "add",
                        CLUSTER.write("nightly/nightly.yaml", yaml).toString())
                .succeeds();
        Supplier<Long> blobs = () -> AGENTS.stream()
                .flatMap(agent -> blobsOn(agent).stream())
                .filter(blob -> blob.toString().contains("/each.nightly/"))
                .count();
        assertThat(blobs.get()).isEqualTo(4);
        CLUSTER.command("schedule", "remove", "nightly").succeeds();
        eventually("no blobs of the schedule").until(() -> blobs.get() == 0);
    }
}
