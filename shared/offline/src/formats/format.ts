import { parseFields } from '@reeve/api';
import { isJsonObject, type Json, type JsonObject } from '@reeve/json';
import * as z from 'zod';
import { InputError } from '../input-error.ts';

export type Warn = (message: string) => void;

/** Where these formats want text, a number or a boolean is taken as its spelling. */
export const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
export const texts = z.array(text).default([]);
export const anyValue = z.custom<Json>((value) => value !== undefined, 'a value is required');
export const anyObject = z.custom<JsonObject>(isJsonObject, 'expected an object');

/** An object that refuses unknown fields and, like Kyverno, reads the known ones in any case. */
export function fields<TShape extends z.ZodRawShape>(
  shape: TShape,
): z.ZodType<z.output<z.ZodObject<TShape, z.core.$strict>>> {
  const names = new Map(Object.keys(shape).map((name) => [name.toLowerCase(), name]));
  const respell = (value: unknown): unknown => {
    if (!isJsonObject(value)) return value;
    const present = Object.entries(value).filter(([, member]) => member !== null);
    return Object.fromEntries(present.map(([key, member]) => [names.get(key.toLowerCase()) ?? key, member]));
  };
  return z.preprocess(respell, z.strictObject(shape));
}

export const header = { apiVersion: text.optional(), kind: text.optional(), metadata: anyObject.optional() };

export function parseFormat<T>(schema: z.ZodType<T>, document: Json, file: string): T {
  const parsed = parseFields(schema, document);
  if (parsed.ok) return parsed.value;
  const lines = parsed.problems.map(({ path, message }) => [file, path, message].filter(Boolean).join(': '));
  throw new InputError(lines.join('\n'));
}

/** Kyverno's first files had no header. It refuses them now. */
export function warnIfHeaderless(found: { apiVersion?: string; kind?: string }, kind: string, warn: Warn): void {
  if (found.apiVersion && found.kind) return;
  warn(`uses an older format: add "apiVersion: cli.kyverno.io/v1alpha1" and "kind: ${kind}"`);
}
