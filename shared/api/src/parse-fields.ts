import { isJsonObject, ownValue, type Json } from '@reeve/json';
import * as z from 'zod';
import { nearestName } from './nearest-name.ts';

export interface FieldProblem {
  /** Such as `spec.rules[0].name`. */
  path: string;
  message: string;
}

export type Parsed<T> = { ok: true; value: T } | { ok: false; problems: FieldProblem[] };

type Path = readonly PropertyKey[];
type Fault = { path: Path; message: string; unknownField?: true };

/** Only a raw issue knows its schema, so the names that it allows travel in the issue's message. */
function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_type' && issue.input === undefined) return 'Required value';
  if (issue.code !== 'unrecognized_keys') return undefined;
  return issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape).join(' ') : ' ';
}

function describeUnknown(key: string, known: string): string {
  const nearest = nearestName(key, known.split(' '));
  return nearest ? `unknown field "${key}", did you mean "${nearest}"?` : `unknown field "${key}"`;
}

function faultsOf(issue: z.core.$ZodIssue, parent: Path = []): Fault[] {
  const path = [...parent, ...issue.path];
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => ({
      path: [...path, key],
      message: describeUnknown(key, issue.message),
      unknownField: true,
    }));
  }
  // Of a union's branches, the one of the right type has the useful complaint.
  const branch =
    issue.code === 'invalid_union' &&
    issue.errors.find((issues) => !issues.some((inner) => inner.code === 'invalid_type' && inner.path.length === 0));
  return branch ? branch.flatMap((inner) => faultsOf(inner, path)) : [{ path, message: issue.message }];
}

function formatPath(path: Path): string {
  return path.map((key, i) => (typeof key === 'number' ? `[${key}]` : `${i > 0 ? '.' : ''}${String(key)}`)).join('');
}

/** Returns `value` itself unless the member at `path` is null. */
function withoutNull(value: Json, [key, ...rest]: Path): Json {
  const member = Array.isArray(value) ? value[Number(key)] : isJsonObject(value) && ownValue(value, String(key));
  if (key === undefined || member === undefined) return value;
  if (rest.length === 0) return member === null && isJsonObject(value) ? { ...value, [key]: undefined } : value;
  const pruned = withoutNull(member, rest);
  if (pruned === member) return value;
  return Array.isArray(value) ? value.with(Number(key), pruned) : { ...(value as object), [key]: pruned };
}

/** Parses as the API server would: a field that is null, where its type has no null, counts as left out. */
export function parseFields<T>(schema: z.ZodType<T>, value: Json): Parsed<T> {
  // Generating code for a schema costs more than it saves on the few objects that a process parses this way.
  const result = schema.safeParse(value, { error: describeIssue, jitless: true });
  if (result.success) return { ok: true, value: result.data };
  const faults = result.error.issues.flatMap((issue) => faultsOf(issue));
  const pruned = faults.reduce((rest, fault) => (fault.unknownField ? rest : withoutNull(rest, fault.path)), value);
  if (pruned !== value) return parseFields(schema, pruned);
  return { ok: false, problems: faults.map(({ path, message }) => ({ path: formatPath(path), message })) };
}
