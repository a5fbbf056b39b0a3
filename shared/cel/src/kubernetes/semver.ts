import { compareSemver, parseSemver, type Semver } from '@reeve/units';
import { CelError } from '../errors.ts';
import { fn, method, type Overload } from '../overload.ts';
import type { Opaque } from '../values/host-values.ts';
import { int } from '../values/numbers.ts';
import { orderedType } from './ordered.ts';

const TYPE = 'kubernetes.Semver';
const LOOSE = /^v?(\d+)(?:\.(\d+)(?:\.(\d+)([-+].*)?)?)?$/;
const { wrap, comparisons } = orderedType(TYPE, compareSemver);

export const VERSIONS: readonly Overload[] = [
  ...comparisons,
  ...['string', 'string, bool'].flatMap((parameters) => [
    fn(`isSemver(${parameters}): bool`, (text: string, loose?: boolean) => read(text, loose) !== undefined),
    fn(`semver(${parameters}): ${TYPE}`, (text: string, loose?: boolean) => {
      const version = read(text, loose);
      if (version === undefined) throw new CelError(`${JSON.stringify(text)} is not a semantic version`);
      return wrap(version);
    }),
  ]),
  ...(['major', 'minor', 'patch'] as const).map((part) =>
    method(`${TYPE}.${part}(): int`, ({ value }: Opaque<Semver>) => int(value[part])),
  ),
];

/** A loose version may have a `v`, leading zeros, and fewer than three numbers. */
function read(text: string, loose = false): Semver | undefined {
  if (!loose) return parseSemver(text);
  const [, major, minor = '0', patch = '0', rest = ''] = LOOSE.exec(text) ?? [];
  if (major === undefined) return undefined;
  return parseSemver([major, minor, patch].map((number) => number.replace(/^0+(?=\d)/, '')).join('.') + rest);
}
