package dev.lockstep.cli.display;

/** Whether text gets ANSI colours. */
enum Style {
    PLAIN,
    COLOURED;

    String bold(String text) {
        return withEscapes("1", text);
    }

    String faint(String text) {
        return withEscapes("2", text);
    }

    /** In the colour of a job's or a phase's state. */
    String of(Enum<?> state, String text) {
        return switch (state.name()) {
            case "SUCCEEDED" -> withEscapes("32", text);
            case "FAILED" -> withEscapes("31", text);
            case "RUNNING" -> withEscapes("36", text);
            case "PAUSED", "CANCELLED" -> withEscapes("33", text);
            default -> faint(text);
        };
    }

    private String withEscapes(String code, String text) {
        return this == PLAIN ? text : "\033[" + code + "m" + text + "\033[0m";
    }
}
