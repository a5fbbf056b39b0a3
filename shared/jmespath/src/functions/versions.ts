import { compareSemver, parseSemver, type Semver } from '@reeve/units';
import { functionError } from '../errors.ts';
import { STRING, compiled } from './parameters.ts';
import { define, type Builtins } from './signature.ts';

type Test = (version: Semver) => boolean;

const ZERO: Semver = { major: 0n, minor: 0n, patch: 0n, prerelease: [] };
const CONSTRAINT = /^(<=?|>=?|==?|!=?|)(\d.*)$/;
const WILDCARD = /^(\d+)\.(?:(\d+)\.x|x|x\.x)$/;

/** The results of comparing a version with a bound that each operator accepts. */
const ACCEPTED: Record<string, readonly number[]> = {
  '': [0],
  '=': [0],
  '==': [0],
  '!': [-1, 1],
  '!=': [-1, 1],
  '<': [-1],
  '<=': [-1, 0],
  '>': [1],
  '>=': [0, 1],
};

export const VERSION_FUNCTIONS: Builtins = {
  // Kyverno reads a malformed version, `v1.2.3` among them, as 0.0.0.
  semver_compare: define([STRING, compiled(compileRange)], ([version, isInRange]) =>
    isInRange(parseSemver(version) ?? ZERO),
  ),
};

/** `>=1.2.0 <2.0.0 || 3.x`: a space means "and", and binds tighter than `||`. */
function compileRange(range: string): Test {
  const alternatives = range
    .replace(/([<>=]) +/g, '$1')
    .split('||')
    .map((alternative) => alternative.trim().split(/ +/).map(compileConstraint));
  return (version) => alternatives.some((constraints) => constraints.every((holds) => holds(version)));
}

function compileConstraint(constraint: string): Test {
  const [, operator = '', bound = ''] = CONSTRAINT.exec(constraint) ?? [];
  const accepted = ACCEPTED[operator] ?? [];
  const [, major, minor] = WILDCARD.exec(bound) ?? [];
  const first = parseSemver(major === undefined ? bound : `${major}.${minor ?? 0}.0`);
  if (first === undefined) throw functionError('semver_compare', "argument #2 is not a range such as '>=1.2.0 <2.0.0'");
  if (major === undefined) return (version) => accepted.includes(compareSemver(version, first));
  // Kyverno's `1.x.x` ends where `1.0.x` does. Only `1.x` covers a whole major version.
  const beyond = bound === `${major}.x` ? { ...first, major: first.major + 1n } : { ...first, minor: first.minor + 1n };
  return (version) =>
    accepted.includes(compareSemver(version, first) < 0 ? -1 : compareSemver(version, beyond) < 0 ? 0 : 1);
}
