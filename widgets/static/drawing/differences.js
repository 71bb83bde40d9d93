// What two sequences have in common.

const MOST_CELLS = 4_000_000;

/** Pairs of positions, rising in both, of a longest common subsequence. Past a size, only the ends are compared. */
export function commonRun(first, second) {
  const shorter = Math.min(first.length, second.length);
  let [head, tail] = [0, 0];
  while (head < shorter && first[head] === second[head]) head++;
  while (head + tail < shorter && first.at(-1 - tail) === second.at(-1 - tail)) tail++;
  const [a, b] = [first, second].map((each) => each.slice(head, each.length - tail));
  const middle = a.length * b.length > MOST_CELLS ? [] : longest(a, b);
  return [
    ...Array.from({ length: head }, (_, at) => [at, at]),
    ...middle.map(([i, j]) => [head + i, head + j]),
    ...Array.from({ length: tail }, (_, at) => [head + a.length + at, head + b.length + at]),
  ];
}

function longest(a, b) {
  const rest = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      rest[i][j] = a[i] === b[j] ? rest[i + 1][j + 1] + 1 : Math.max(rest[i + 1][j], rest[i][j + 1]);
    }
  }
  const pairs = [];
  for (let [i, j] = [0, 0]; i < a.length && j < b.length;) {
    if (a[i] === b[j]) pairs.push([i++, j++]);
    else if (rest[i + 1][j] >= rest[i][j + 1]) i++;
    else j++;
  }
  return pairs;
}
