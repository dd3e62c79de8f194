// Shell patterns as Python's fnmatchcase reads them: *, ?, [abc], [a-z] and [!abc].

// A set's first member may be ], and a [ that is never closed is itself.
const TOKEN = /\[(?:!.|[^!])[^\]]*\]|./gsu;

/** Whether any of the patterns matches the whole name. */
export function matchesAny(patterns, name) {
  const characters = [...name];
  return patterns.some((pattern) => matches(pattern.match(TOKEN) ?? [], characters));
}

/** Only ever goes back to the last star, so no pattern can stall DSH as a regular expression could. */
function matches(tokens, characters) {
  let [token, at, afterStar, starEnd] = [0, 0, -1, 0];
  while (at < characters.length) {
    if (tokens[token] === "*") [afterStar, starEnd] = [++token, at];
    else if (token < tokens.length && admits(tokens[token], characters[at]))
      [token, at] = [token + 1, at + 1];
    else if (afterStar >= 0) [token, at] = [afterStar, ++starEnd];
    else return false;
  }
  return tokens.slice(token).every((rest) => rest === "*");
}

function admits(token, character) {
  if (token === "[" || !token.startsWith("[")) return token === "?" || token === character;
  const negated = token[1] === "!";
  const ranges = [...token.slice(negated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gsu)];
  return negated !== ranges.some(([, low, high = low]) => low <= character && character <= high);
}
