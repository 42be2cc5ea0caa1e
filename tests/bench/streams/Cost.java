import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.Map;

/** What the whole JVM has used, in seconds. The last two show a small heap and a cold JVM. */
record Cost(double cpu, double wall, double collecting, double compiling) {
    interface Job {
        Cost run(JsonNode dataset) throws Exception;
    }

    static Cost now() {
        return new Cost(
                ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos() / 1e9,
                System.nanoTime() / 1e9,
                ManagementFactory.getGarbageCollectorMXBeans().stream()
                        .mapToLong(GarbageCollectorMXBean::getCollectionTime).sum() / 1e3,
                ManagementFactory.getCompilationMXBean().getTotalCompilationTime() / 1e3);
    }

    static Cost since(Cost start) {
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
                        "collecting_s", cost.collecting,
                        "compiling_s", cost.compiling)));
            }
        } catch (Throwable failure) {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1); // a peer's threads would keep the JVM alive
        }
    }
}
