import { isJsonObject, jsonEquals, type Json, type JsonObject } from '@reeve/json';
import { EvaluationError } from '../../evaluation/evaluation-error.ts';
import { applyOperation, parsePointer, read, type JsonOperation, type Pointer } from '../../patch/json-operation.ts';

function pointerOf(text: Json | undefined): Pointer {
  if (typeof text !== 'string') throw new EvaluationError('an operation needs a path, and move and copy need a from');
  return text === '' ? [] : parsePointer(text);
}

function operationOf(item: Json): JsonOperation {
  if (!isJsonObject(item)) throw new EvaluationError('expected a list of JSONPatch');
  const { op, value = null } = item;
  const path = pointerOf(item.path);
  if (op === 'add' || op === 'replace' || op === 'test') return { op, path, value };
  if (op === 'move' || op === 'copy') return { op, path, from: pointerOf(item.from) };
  if (op === 'remove') return { op, path };
  throw new EvaluationError(`Unexpected kind: ${JSON.stringify(op ?? '')}`);
}

/** `undefined` when a test fails. */
function applyStrictly(document: Json, operation: JsonOperation): Json | undefined {
  const { op, path } = operation;
  const parent = read(document, path.slice(0, -1));
  const found = read(document, path);
  const mayBeAbsent = isJsonObject(parent) ? op !== 'remove' : Array.isArray(parent) && /add|move|copy/.test(op);
  if (found === undefined && !mayBeAbsent) {
    throw new EvaluationError(`${op} operation does not apply: doc is missing path: "/${path.join('/')}"`);
  }
  if (op === 'test') return jsonEquals(found ?? null, operation.value) ? document : undefined;
  return applyOperation(document, op === 'replace' && found === undefined ? { ...operation, op: 'add' } : operation);
}

/**
 * JSON Patch as the API server applies it: no parent is made and nothing absent is removed, but `replace` may add a
 * member. A failed `test` undoes the whole patch, and is no error. Gives `object` itself when nothing changes.
 */
export function applyStrictJsonPatch(object: JsonObject, patch: Json): JsonObject {
  if (!Array.isArray(patch)) throw new EvaluationError('expected a list of JSONPatch');
  let document: Json | undefined = object;
  for (const item of patch) {
    document = applyStrictly(document, operationOf(item));
    if (document === undefined) return object;
  }
  if (!isJsonObject(document)) throw new EvaluationError('the result is not an object');
  return jsonEquals(document, object) ? object : document;
}
