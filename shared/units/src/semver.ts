/** Build metadata is left out, since it takes no part in ordering. */
export interface Semver {
  readonly major: bigint;
  readonly minor: bigint;
  readonly patch: bigint;
  readonly prerelease: readonly (bigint | string)[];
}

const SYNTAX = /^(\d+)\.(\d+)\.(\d+)(?:-([\da-z.-]+))?(?:\+([\da-z.-]+))?$/i;
const NUMBER = /^(?:0|[1-9]\d{0,19})$/;
const NOT_A_DIGIT = /\D/;

/** Strict Semantic Versioning 2.0: `v1.2.3`, `1.2` and `1.02.3` are not versions. Numbers fit in 64 bits. */
export function parseSemver(text: string): Semver | undefined {
  const match = SYNTAX.exec(text);
  if (match === null || match[5]?.split('.').includes('')) return undefined;
  const [major, minor, patch] = match.slice(1, 4).map(parseNumber);
  const prerelease = match[4]?.split('.').map((part) => (NOT_A_DIGIT.test(part) ? part : parseNumber(part))) ?? [];
  if (major === undefined || minor === undefined || patch === undefined) return undefined;
  return prerelease.every((part) => part !== undefined) ? { major, minor, patch, prerelease } : undefined;
}

export function compareSemver(left: Semver, right: Semver): -1 | 0 | 1 {
  const release = order(left.major, right.major) || order(left.minor, right.minor) || order(left.patch, right.patch);
  if (release !== 0) return release;
  if (left.prerelease.length === 0 || right.prerelease.length === 0) {
    return order(right.prerelease.length, left.prerelease.length);
  }
  for (const [index, mine] of left.prerelease.entries()) {
    const theirs = right.prerelease[index];
    if (theirs === undefined) break;
    if (typeof mine !== typeof theirs) return typeof mine === 'bigint' ? -1 : 1;
    if (mine !== theirs) return order(mine, theirs);
  }
  return order(left.prerelease.length, right.prerelease.length);
}

function parseNumber(text: string): bigint | undefined {
  return NUMBER.test(text) && BigInt(text) < 2n ** 64n ? BigInt(text) : undefined;
}

function order<T extends bigint | number | string>(left: T, right: T): -1 | 0 | 1 {
  return left < right ? -1 : left > right ? 1 : 0;
}
