package dev.lockstep.cli.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.artifacts.StorageSettings;
import dev.lockstep.daemon.AgentSettings;
import dev.lockstep.host.MachineSettings;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.scheduler.state.Retention;
import dev.lockstep.spec.JobFile;
import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MissingOptionsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            count: 50, labels: {zone: a}           | ''
            gang: true, count: 2                   | ''
            gang: true, count: 5                   | --slots 5
            gang: true, count: 5, min_workers: 2   | --workers 2 --slots 3
            min_workers: 3                         | --workers 3
            resources: {slots: 4, gpu: 1}          | --slots 4 --resource gpu=IDS
            labels: {zone: b}                      | --label zone=b
            """)
    void listsWhatOneWorkerWithTwoSlotsLacks(String rules, String options) {
        byte[] file = ("phases: [{name: work, run: x, " + rules + "}]").getBytes(UTF_8);
        JobSpec job = JobFile.readDetached(new ByteArrayInputStream(file), "job", Map.of())
                .spec();
        MachineSettings machine = new MachineSettings("local-1", Path.of(""), List.of(), null, 0, true, Map.of(), null);
        AgentSettings worker = new AgentSettings(
                null,
                machine,
                2,
                Map.of("zone", "a"),
                Map.of(),
                null,
                null,
                true,
                Retention.DEFAULT,
                StorageSettings.DEFAULT);

        assertThat(String.join(" ", MissingOptions.of(job, List.of(worker)))).isEqualTo(options);
    }
}
