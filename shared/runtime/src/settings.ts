import { parseDuration } from '@reeve/units';

/** One setting. Its key `aB` gives the flag `--a-b` and the variable `REEVE_A_B`. */
export interface Setting<T> {
  description: string;
  /** What the flag's value is called in help text. */
  placeholder: string;
  /** As a user would type it. Without one, the setting may be left out. */
  default?: string;
  /** A variable that Kyverno reads for the same purpose. */
  alias?: string;
  /** Throws an error whose message completes "… must be". */
  parse(text: string): T;
}

export type SettingSpecs = Record<string, Setting<unknown>>;

export type SettingsOf<TSpecs extends SettingSpecs> = {
  [Key in keyof TSpecs]:
    ReturnType<TSpecs[Key]['parse']> | (TSpecs[Key] extends { default: string } ? never : undefined);
};

export class SettingError extends Error {}

type Defaulted<T> = Setting<T> & { default: string };

export const flagOf = (key: string): string => `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
export const variableOf = (key: string): string => `REEVE_${key.replace(/[A-Z]/g, '_$&').toUpperCase()}`;

/** A flag wins over its variable, and that over the default. An empty value is a value. */
export function readSettings<TSpecs extends SettingSpecs>(
  specs: TSpecs,
  flags: Readonly<Record<string, string | undefined>>,
  env: NodeJS.ProcessEnv,
): SettingsOf<TSpecs> {
  const entries = Object.entries(specs).map(([key, spec]) => {
    const sources: [string, string | undefined][] = [
      [flagOf(key), flags[key]],
      [variableOf(key), env[variableOf(key)]],
      [spec.alias ?? '', spec.alias && env[spec.alias]],
      [flagOf(key), spec.default],
    ];
    const [source, text] = sources.find(([, candidate]) => candidate !== undefined) ?? [];
    try {
      return [key, text === undefined ? undefined : spec.parse(text)];
    } catch (cause) {
      throw new SettingError(`${source} must be ${(cause as Error).message}`, { cause });
    }
  });
  return Object.fromEntries(entries) as SettingsOf<TSpecs>;
}

function refuse(expected: string, text: string): never {
  throw new Error(`${expected}, not ${JSON.stringify(text)}`);
}

export function text(placeholder: string, description: string): Setting<string> {
  return { description, placeholder, parse: (value) => value };
}

export function matching(rule: { pattern: RegExp; expected: string }, description: string): Setting<string> {
  return {
    description,
    placeholder: 'name',
    parse: (value) => (rule.pattern.test(value) ? value : refuse(rule.expected, value)),
  };
}

export function integer(fallback: number, [min, max]: [number, number], description: string): Defaulted<number> {
  const parse = (value: string): number =>
    /^\d+$/.test(value) && +value >= min && +value <= max
      ? +value
      : refuse(`a whole number from ${min} to ${max}`, value);
  return { description, placeholder: 'n', default: String(fallback), parse };
}

/** Node's timers fire at once when given more than about 24.8 days. */
const TIMER_RANGE = ['1ms', '576h'] as const;

const millisecondsOf = (text: string): number => (parseDuration(text) ?? 0) / 1e6;

/** Typed in Go's syntax, and read as milliseconds. */
export function duration(
  fallback: string,
  description: string,
  [min, max]: readonly [string, string] = TIMER_RANGE,
): Defaulted<number> {
  const parse = (value: string): number => {
    const ms = millisecondsOf(value);
    const fits = ms >= millisecondsOf(min) && ms <= millisecondsOf(max);
    return fits ? ms : refuse(`a duration from ${min} to ${max}, such as 30s or 1h`, value);
  };
  return { description, placeholder: 'duration', default: fallback, parse };
}

export function oneOf<const T extends string>(choices: readonly T[], fallback: T, description: string): Defaulted<T> {
  const parse = (value: string): T =>
    choices.find((choice) => choice === value) ?? refuse(`one of ${choices.join(', ')}`, value);
  return { description, placeholder: choices.join('|'), default: fallback, parse };
}

/** Any number of the choices, with commas between them. */
export function listOf<const T extends string>(
  choices: readonly T[],
  fallback: string,
  description: string,
): Defaulted<T[]> {
  const choose = (item: string): T =>
    choices.find((choice) => choice === item) ?? refuse(`a list of ${choices.join(', ')}`, item);
  const parse = (value: string): T[] => value.split(',').flatMap((item) => (item.trim() ? choose(item.trim()) : []));
  return { description, placeholder: 'list', default: fallback, parse };
}

export function toggle(fallback: boolean, description: string): Defaulted<boolean> {
  const choice = oneOf(['true', 'false'], `${fallback}`, description);
  return { ...choice, parse: (value) => choice.parse(value) === 'true' };
}
