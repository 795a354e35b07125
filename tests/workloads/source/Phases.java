// Spends a second in Early.run, has it unloaded, and spends another in Late.run, which may get its
// address. Each time, jcmd writes the perf map anew once the code is compiled.
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;

public class Phases {
    public static class Early implements Runnable {
        int sum;

        public void run() {
            for (int i = 0; i < 1000; i++)
                sum = sum * 31 + (i ^ sum >> 3);
        }
    }

    public static class Late implements Runnable {
        int sum;

        public void run() {
            for (int i = 0; i < 1000; i++)
                sum = sum * 31 + (i ^ sum >> 3);
        }
    }

    static void phase(String name) throws Exception {
        URL[] here = {Path.of("").toUri().toURL()};
        try (URLClassLoader loader = new URLClassLoader(here, null)) {
            Runnable work = (Runnable) loader.loadClass(name).getConstructor().newInstance();
            for (int i = 0; i < 10000; i++)
                work.run();
            String pid = String.valueOf(ProcessHandle.current().pid());
            new ProcessBuilder("jcmd", pid, "Compiler.perfmap").start().waitFor();
            Thread.sleep(1000); // A line holds from when the recorder has seen it.
            ThreadMXBean clock = ManagementFactory.getThreadMXBean();
            long end = clock.getCurrentThreadCpuTime() + 1_000_000_000;
            while (clock.getCurrentThreadCpuTime() < end)
                for (int i = 0; i < 1000; i++)
                    work.run();
        }
    }

    public static void main(String[] words) throws Exception {
        phase("Phases$Early");
        System.gc();
        phase("Phases$Late");
    }
}
