import java.math.BigDecimal;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Groups and formats random bookings on all CPUs, for the number of seconds given. */
public class Ledger {
    record Booking(String account, BigDecimal amount) {}

    static Booking book(int seed) {
        Random random = new Random(seed);
        return new Booking(String.format("account-%04d", random.nextInt(5000)),
                           BigDecimal.valueOf(random.nextInt(100000), 2));
    }

    public static void main(String[] arguments) {
        long deadline = System.nanoTime() + Long.parseLong(arguments[0]) * 1000000000L;
        while (System.nanoTime() < deadline) {
            System.out.println(
                IntStream.range(0, 50000)
                    .parallel()
                    .mapToObj(Ledger::book)
                    .collect(Collectors.toMap(Booking::account, Booking::amount, BigDecimal::add,
                                              TreeMap::new))
                    .toString()
                    .replaceAll("\\d+\\.", "")
                    .length());
        }
    }
}
