package dev.lockstep.cli;

import static com.tngtech.archunit.core.domain.JavaCall.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.core.domain.properties.HasOwner.Predicates.With.owner;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
    private static final String TEST_CLASSES = ArchitectureTest.class
            .getProtectionDomain()
            .getCodeSource()
            .getLocation()
            .getPath();

    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(location -> !location.contains(TEST_CLASSES))
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("-tests.jar") && !location.contains("/benchmarks/"))
            .importPackages("dev.lockstep");

    @ParameterizedTest(name = "{0} imports only {1}")
    @CsvSource({
        "value, value",
        "job.definition, value",
        "job.protocol, value job.definition",
        "job, value",
        "cron, value job",
        "spec, value job cron",
        "scheduler, value job cron",
        "store, value job",
        "connection, value job store",
        "server, value job store connection",
        "coordination, value job store connection",
        "logs, value job store connection coordination",
        "events, value job store connection logs",
        "coordinator, value job cron scheduler store connection coordination events",
        "blobs, value connection",
        "files, value job blobs",
        "holders, value job store connection blobs files",
        "client, value job cron spec store connection coordination logs events blobs files holders",
        "logformat, value logs client",
        "dashboard, value job spec store connection coordination files client logs logformat events",
        "process, value job",
        "workspace, value job spec logs",
        "cleanup, value job store coordination logs blobs holders workspace",
        "artifacts, value job store connection blobs files holders workspace cleanup",
        "host, value job store logs blobs files worker process workspace cleanup artifacts",
    })
    void importsRunOneWay(String importer, String allowed) {

        noClasses()
                .that()
                .resideInAPackage("dev.lockstep." + importer + "..")
                .should()
                .dependOnClassesThat(resideInAPackage("dev.lockstep..")
                        .and(resideInAnyPackage(packages(importer + " " + allowed))
                                .negate()))
                .check(PRODUCT);
    }

    @Test
    void noPackagesDependOnEachOther() {
        slices().matching("dev.lockstep.(**)").should().beFreeOfCycles().check(PRODUCT);
    }

    /** This keeps web servers and the S3 client away from users of the Java client, and out of the start-up of short commands. */
    @ParameterizedTest(name = "{0} is used only in {1}")
    @CsvSource({
        "org.eclipse.jetty, dashboard",
        "com.sun.net.httpserver, daemon",
        "software.amazon, artifacts",
        "dev.lockstep.dashboard, dashboard cli.dashboard",
    })
    void largeLibrariesStayAtTheEdge(String library, String users) {
        noClasses()
                .that()
                .resideOutsideOfPackages(packages(users))
                .should()
                .dependOnClassesThat()
                .resideInAPackage(library + "..")
                .check(PRODUCT);
    }

    @Test
    void rulesReadTheStateAndOnlyChangesAlterIt() {
        noClasses()
                .that()
                .resideInAnyPackage("..scheduler.flow", "..scheduler.placement", "..scheduler.maintenance")
                .should()
                .callMethodWhere(target(owner(resideInAPackage("..scheduler.state")))
                        .and(target(nameMatching("apply|agenda|revisit|(on|put|set|add|remove)([A-Z].*)?"))))
                .check(PRODUCT);
    }

    @Test
    void noTwoClassesShareAName() {
        assertThat(PRODUCT.stream().filter(JavaClass::isTopLevelClass).map(JavaClass::getSimpleName))
                .filteredOn(name -> !name.equals("package-info"))
                .isNotEmpty()
                .doesNotHaveDuplicates();
    }

    @Test
    void valuesAndJobRecordsNeedOnlyTheJdk() {
        classes()
                .that()
                .resideInAnyPackage("dev.lockstep.value", "dev.lockstep.job..")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(
                        "dev.lockstep.value",
                        "dev.lockstep.job..",
                        "java..",
                        "org.jspecify..",
                        "io.soabase.recordbuilder..")
                .check(PRODUCT);
    }

    @Test
    void theSchedulerHasNoInputOutputClockThreadsOrRandomness() {
        noClasses()
                .that()
                .resideInAPackage("dev.lockstep.scheduler..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "java.io..",
                        "java.nio.file..",
                        "java.nio.channels..",
                        "java.net..",
                        "java.util.concurrent..",
                        "org.apache..",
                        "org.slf4j..")
                .orShould()
                .dependOnClassesThat()
                .belongToAnyOf(System.class, Runtime.class, Thread.class, Clock.class, Random.class)
                .orShould()
                .callMethod(Instant.class, "now")
                .orShould()
                .callMethod(UUID.class, "randomUUID")
                .orShould()
                .callMethod(Math.class, "random")
                .check(PRODUCT);
    }

    @Test
    void picocliStaysAtTheEdge() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.lockstep.cli..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("picocli..")
                .check(PRODUCT);
    }

    /** Short commands start faster without Guice, and classes that it builds stay usable without it. */
    @Test
    void onlyAnAgentAndItsModulesUseGuice() {
        noClasses()
                .that()
                .haveNameNotMatching("dev\\.lockstep\\.daemon\\.(Agent|\\w+Module)")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("com.google.inject..", "jakarta.inject..")
                .check(PRODUCT);
    }

    @Test
    void thePublicApiShowsNoInternalType() {
        List<String> shown = PRODUCT.that(resideInAPackage("dev.lockstep.client")).stream()
                .flatMap(type -> type.getMembers().stream())
                .filter(member -> member.getModifiers().contains(JavaModifier.PUBLIC))
                .flatMap(member -> member.getAllInvolvedRawTypes().stream())
                .map(JavaClass::getPackageName)
                .toList();

        assertThat(shown)
                .contains("dev.lockstep.client")
                .allMatch(name -> name.equals("dev.lockstep.client") || name.startsWith("java."));
    }

    private static String[] packages(String names) {
        return Stream.of(names.split(" "))
                .map(name -> "dev.lockstep." + name + "..")
                .toArray(String[]::new);
    }
}
