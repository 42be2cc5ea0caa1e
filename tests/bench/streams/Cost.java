import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.util.Map;

/**
 * What the JVM has used, in seconds. `cpu` includes collecting garbage, but not compiling, which a
 * job that runs for days would no longer do.
 */
record Cost(double cpu, double wall, double collecting, double compiling) {
    interface Job {
        Cost run(JsonNode dataset) throws Exception;
    }

    private static double cpuOfThreads(String names) throws IOException {
        double seconds = 0;
        for (File thread : new File("/proc/self/task").listFiles()) {
            try {
                if (Files.readString(thread.toPath().resolve("comm")).strip().matches(names)) {
                    String times = Files.readString(thread.toPath().resolve("schedstat"));
                    seconds += Long.parseLong(times.split(" ")[0]) / 1e9;
                }
            } catch (IOException failure) {
                if (thread.exists()) { // others than those that we look for may end meanwhile
                    throw failure;
                }
            }
        }
        return seconds;
    }

    static Cost now() throws IOException {
        double compiling = cpuOfThreads("C[12] Compiler.*");
        double collecting = cpuOfThreads("GC Thread.*|VM Thread");
        double all = ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos() / 1e9;
        return new Cost(all - compiling, System.nanoTime() / 1e9, collecting, compiling);
    }

    static Cost since(Cost start) throws IOException {
        Cost end = now();
        return new Cost(
                end.cpu - start.cpu,
                end.wall - start.wall,
                end.collecting - start.collecting,
                end.compiling - start.compiling);
    }

    /**
     * Each line of standard input names a dataset to run, and is answered with what that cost; so
     * all runs but the first find the JVM warm.
     */
    static void serve(Job job) {
        ObjectMapper json = new ObjectMapper();
        try (BufferedReader paths = new BufferedReader(new InputStreamReader(System.in))) {
            for (String path = paths.readLine(); path != null; path = paths.readLine()) {
                Cost cost = job.run(json.readTree(new File(path)));
                System.gc(); // so that no run pays for the table of the one before
                System.out.println(json.writeValueAsString(Map.of(
                        "cpu_s", cost.cpu,
                        "wall_s", cost.wall,
                        "collecting_cpu_s", cost.collecting,
                        "compiling_cpu_s", cost.compiling)));
            }
        } catch (Throwable failure) {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1); // a peer's threads would keep the JVM alive
        }
    }
}
