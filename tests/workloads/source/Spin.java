// Spends a second under main, outer and hot.
class Spin {
    static int hot(int sum) {
        for (int i = 0; i < 200000; i++)
            sum = sum * 31 + (i ^ sum >> 3);
        return sum;
    }

    static int outer(int sum) {
        return hot(sum) + 1;
    }

    public static void main(String[] words) {
        int sum = 0;
        for (int round = 0; round < 4000; round++)
            sum = outer(sum);
        System.out.println(sum);
    }
}
