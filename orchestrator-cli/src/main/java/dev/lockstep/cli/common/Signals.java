package dev.lockstep.cli.common;

import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;

/**
 * Lets a command handle signals itself. A shutdown hook would see only the first Ctrl-C, and could not choose the exit
 * code.
 */
public final class Signals {
    private Signals() {}

    /** From now on INT, TERM and HUP do not end the JVM. Each runs the action, on a thread of its own. */
    public static void onStop(Runnable action) {
        handle(List.of("INT", "TERM", "HUP"), action);
    }

    /** Removes the action of {@link #beforeExit}. */
    public interface Hook {
        void remove();
    }

    /** Runs the action if a signal ends the JVM. Unlike {@link #onStop}, it leaves the exit code to say which signal it was. */
    public static Hook beforeExit(Runnable action) {
        Thread hook = new Thread(action);
        Runtime.getRuntime().addShutdownHook(hook);
        return () -> {
            try {
                Runtime.getRuntime().removeShutdownHook(hook);
            } catch (IllegalStateException alreadyRunning) {
                // The signal came just now.
            }
        };
    }

    /** Runs the action whenever the terminal changes its size. */
    public static void onResize(Runnable action) {
        handle(List.of("WINCH"), action);
    }

    private static void handle(List<String> names, Runnable action) {
        // By reflection, because javac's warning about sun.misc cannot be suppressed.
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
            var run = MethodHandles.publicLookup()
                    .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
                    .bindTo(action);
            Object handler =
                    MethodHandleProxies.asInterfaceInstance(handlerType, MethodHandles.dropArguments(run, 0, signal));
            for (String name : names) {
                signal.getMethod("handle", signal, handlerType)
                        .invoke(null, signal.getConstructor(String.class).newInstance(name), handler);
            }
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this Java runtime lacks the module jdk.unsupported", e);
        }
    }
}
