import { isJsonObject, jsonEquals, ownValue, type Json, type JsonObject } from '@reeve/json';
import { EvaluationError } from '../evaluation/evaluation-error.ts';

export type Pointer = readonly string[];

export type JsonOperation =
  | { op: 'add' | 'replace' | 'test'; path: Pointer; value: Json }
  | { op: 'move' | 'copy'; path: Pointer; from: Pointer }
  | { op: 'remove'; path: Pointer };

type Container = JsonObject | Json[];

const INDEX = /^-?\d+$/;
const MAX_POINTER_LENGTH = 200;

export function unescapeToken(token: string): string {
  return token.replaceAll('~1', '/').replaceAll('~0', '~');
}

export function parsePointer(text: string): Pointer {
  if (!text.startsWith('/')) throw new EvaluationError('path must begin with a forward slash');
  return text.slice(1).split('/').map(unescapeToken);
}

function failure(op: string, path: Pointer, reason: string): EvaluationError {
  return new EvaluationError(
    `failed to patch resource: ${op} operation does not apply at /${path.join('/')}: ${reason}`,
  );
}

/** A negative index counts from the end. NaN for a token that is no index. */
function indexIn(length: number, token: string): number {
  if (!INDEX.test(token)) return NaN;
  return Number(token) < 0 ? length + Number(token) : Number(token);
}

function child(value: Json | undefined, token: string): Json | undefined {
  if (Array.isArray(value)) return value[indexIn(value.length, token)];
  return isJsonObject(value) ? ownValue(value, token) : undefined;
}

export function read(document: Json, path: Pointer): Json | undefined {
  return path.reduce(child, document);
}

function withChild(container: Container, token: string, value: Json): Container {
  if (!Array.isArray(container)) return { ...container, [token]: value };
  return container.with(indexIn(container.length, token), value);
}

/** Copies the containers along a path that exists, and shares everything else. */
function update(value: Json, [token, ...rest]: Pointer, change: (found: Json) => Json): Json {
  if (token === undefined) return change(value);
  return withChild(value as Container, token, update(child(value, token) ?? null, rest, change));
}

/** Makes the parents that are missing: a list where the next token is an index or `-`, and otherwise an object. */
function add(parent: Json | undefined, path: Pointer, depth: number, value: Json): Json {
  const token = path[depth];
  if (token === undefined) return value;
  const container = parent ?? (token === '-' || INDEX.test(token) ? [] : {});
  if (typeof container !== 'object') throw failure('add', path, 'a parent is neither an object nor a list');
  const existing = depth === path.length - 1 ? undefined : child(container, token);
  const added = add(existing, path, depth + 1, value);
  if (!Array.isArray(container) || existing !== undefined) return withChild(container, token, added);
  const index = token === '-' ? container.length : indexIn(container.length + 1, token);
  if (!(index >= 0 && index <= container.length)) throw failure('add', path, 'invalid index');
  return container.toSpliced(index, 0, added);
}

/** Removing what is not there is no error. */
function remove(document: Json, path: Pointer): Json {
  const token = path.at(-1);
  if (token === undefined) throw failure('remove', path, 'it names the whole resource');
  if (read(document, path) === undefined) return document;
  return update(document, path.slice(0, -1), (parent) => {
    if (Array.isArray(parent)) return parent.toSpliced(indexIn(parent.length, token), 1);
    const { [token]: removed, ...rest } = parent as JsonObject;
    return rest;
  });
}

function existing(document: Json, op: string, path: Pointer): Json {
  const value = read(document, path);
  if (value === undefined) throw failure(op, path, 'doc is missing path');
  return value;
}

/** RFC 6902 with Kyverno's leniencies. Changes nothing: the result shares what it can with `document`. */
export function applyOperation(document: Json, operation: JsonOperation): Json {
  const { op, path } = operation;
  if (path.length > MAX_POINTER_LENGTH)
    throw failure(op, path.slice(0, 3), `the path has over ${MAX_POINTER_LENGTH} steps`);
  switch (op) {
    case 'add':
      return add(document, path, 0, operation.value);
    case 'remove':
      return remove(document, path);
    case 'replace':
      existing(document, op, path);
      return update(document, path, () => operation.value);
    case 'copy':
      return add(document, path, 0, existing(document, op, operation.from));
    case 'move':
      if (path.length > operation.from.length && operation.from.every((token, i) => token === path[i])) {
        throw failure(op, path, 'a value cannot move into itself');
      }
      return add(remove(document, operation.from), path, 0, existing(document, op, operation.from));
    case 'test':
      if (jsonEquals(read(document, path) ?? null, operation.value)) return document;
      throw failure(op, path, 'test failed');
  }
}
