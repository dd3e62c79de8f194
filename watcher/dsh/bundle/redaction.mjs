// Keeps the values of variables inside DSH: in whatever the bridge writes, each reads ${NAME}.

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSWORD/i;
// A shorter value, such as "1" or "info", turns up by chance inside words and in ordinary prose.
const DISTINCTIVE = 8;

export const isExpression = (value) => typeof value?.__jsExpr === "string";

const escapeRegExp = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** For a row's errors, which can quote its whole config: its variables, and its literal env and headers. */
export function forErrors(config, env = process.env) {
  const literals = Object.values({ ...config?.env, ...config?.headers })
    .filter((value) => typeof value === "string" && value.length >= DISTINCTIVE)
    .map((value) => [value, "***"]);
  return replacer([...literals, ...references(variablesOf(config, env), env)]);
}

/** For prose that a server wrote, such as a tool's description. */
export function forProse(config, env = process.env) {
  return replacer(distinctive(variablesOf(config, env), env));
}

/** For a provider's errors, which can echo the key. */
export function forKeys(env = process.env) {
  const names = Object.keys(env).filter((name) => SECRET_NAME.test(name));
  return replacer(distinctive(names, env));
}

/** Any word of a `!!js` expression that names a variable, however the expression reads it. */
function variablesOf(value, env) {
  if (isExpression(value)) {
    return (value.__jsExpr.match(/[A-Za-z_]\w*/g) ?? []).filter((word) => typeof env[word] === "string");
  }
  return Object.values(value instanceof Object ? value : {}).flatMap((each) => variablesOf(each, env));
}

const references = (names, env) => names.map((name) => [env[name], `\${${name}}`]);

const distinctive = (names, env) => references(names, env).filter(([value]) => value.length >= DISTINCTIVE);

function replacer(pairs) {
  const standIns = new Map(pairs.flatMap(([value, standIn]) => spellings(value).map((s) => [s, standIn])));
  if (standIns.size === 0) return (text) => text;
  const alternatives = [...standIns.keys()]
    .sort((a, b) => b.length - a.length)
    .map((value) =>
      value.length >= DISTINCTIVE
        ? escapeRegExp(value)
        : `(?<![A-Za-z0-9])${escapeRegExp(value)}(?![A-Za-z0-9])`,
    );
  const pattern = new RegExp(alternatives.join("|"), "g");
  return (text) => text.replace(pattern, (value) => standIns.get(value));
}

function spellings(value) {
  const quoted = JSON.stringify(value).slice(1, -1);
  return [value, value.trim(), quoted, encodeURI(value), encodeURIComponent(value)].filter((s) => s.trim());
}
