/** Runs each line of its input as a command of the jar, and prints what it said, its exit status and "done". */
void main() {
    System.setOut(new PrintStream(System.out, true, StandardCharsets.UTF_8));
    System.setErr(System.out);
    new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
            .lines()
            .forEach(line -> IO.println(io.shelfcast.cli.Main.run(line.split("\t")) + "\ndone"));
}
