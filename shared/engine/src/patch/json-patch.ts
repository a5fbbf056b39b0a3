import { isJsonObject, type Json } from '@reeve/json';
import { parseYaml, YamlError } from '@reeve/yaml';
import { EvaluationError } from '../evaluation/evaluation-error.ts';
import type { Evaluator } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import { MARK, markVariables, textOf, type Marked } from '../variables/marks.ts';
import { compileMarked, compileText, compileValue, mapTemplate, type StringCompiler } from '../variables/template.ts';
import { applyOperation, parsePointer, unescapeToken, type JsonOperation, type Pointer } from './json-operation.ts';
import type { Patcher } from './strategic-patch.ts';

const ONE_MARK = new RegExp(`^${MARK}$`);
const UNQUOTED_MARK = new RegExp(String.raw`(?:[:,[]|^ *-)\s*(${MARK})`, 'gm');
const JSON_VALUE = /^[[{]|^(true|false|-?(0|[1-9]\d{0,14})(\.\d+)?)$/;

/** Checks an operation's shape. Its pointers come back as they were written. */
function shapeOf(operation: Json): { op: JsonOperation['op']; path: string; from: string; value: Json } {
  const { op, path, from = '', value, ...others } = isJsonObject(operation) ? operation : {};
  const [unknown] = Object.keys(others);
  if (unknown !== undefined) throw new EvaluationError(`unknown field "${unknown}" in an operation`);
  if (typeof path !== 'string' || typeof from !== 'string') throw new EvaluationError('an operation needs a path');
  if (op === 'remove' || op === 'move' || op === 'copy') return { op, path, from, value: null };
  if (op !== 'add' && op !== 'replace' && op !== 'test') {
    throw new EvaluationError('unexpected kind: op must be add, remove, replace, move, copy or test');
  }
  if (value === undefined) throw new EvaluationError(`invalid value: ${op} needs one`);
  return { op, path, from, value };
}

/** For a patch that is one variable, which gives the operations as a list, or as its JSON or YAML. */
function parseOperations(value: Json): JsonOperation[] {
  let list = value;
  try {
    if (typeof value === 'string') list = parseYaml(value);
  } catch {
    // Reported below, without the text.
  }
  if (!Array.isArray(list)) throw new EvaluationError('failed to decode patches: expected a list of operations');
  return list.map(shapeOf).map(({ op, path, from, value }) => ({
    op,
    path: parsePointer(path),
    from: op === 'move' || op === 'copy' ? parsePointer(from) : [],
    value,
  }));
}

/** Text such as `3`, `true` or the result of `to_string` stands for that value. Any other stays text. */
function typed(value: Json): Json {
  if (typeof value !== 'string' || !JSON_VALUE.test(value)) return value;
  try {
    return JSON.parse(value) as Json;
  } catch {
    return value;
  }
}

/** A variable in quotes gives text. Without them it gives one value, of any type. */
function scalarCompiler({ text: source, variables }: Marked): StringCompiler {
  const unquoted = new Set(Array.from(source.matchAll(UNQUOTED_MARK), (match) => match[1]));
  return (text, site) => {
    const template = compileMarked({ text, variables }, site);
    return ONE_MARK.test(text) ? { render: mapTemplate(template, unquoted.has(text) ? typed : textOf) } : template;
  };
}

/** A variable that begins a path is a pointer. Anywhere else it stays within its token, even if it holds `/`. */
function compilePointer(text: string, site: Site, compile: StringCompiler): Evaluator<Pointer> {
  const [first = '', ...rest] = text.split('/');
  const start = text.startsWith('/') ? () => [] : mapTemplate(compileText(first, site, compile), parsePointer);
  const tokens = rest.map((token) => mapTemplate(compileText(token, site, compile), unescapeToken));
  return (frame) => [...start(frame), ...tokens.map((token) => token(frame))];
}

function compileOperations(marked: Marked, site: Site): Evaluator<JsonOperation[]> {
  const text = marked.text.trim();
  if (ONE_MARK.test(text)) return mapTemplate(compileMarked({ ...marked, text }, site), parseOperations);
  const list = parseYaml(marked.text);
  if (!Array.isArray(list)) throw new EvaluationError('patchesJson6902 must hold a list of operations');
  const compile = scalarCompiler(marked);
  const operations = list.map(shapeOf).map(({ op, path, from, value }, i): Evaluator<JsonOperation> => {
    const pathOf = compilePointer(path, site.at(i, 'path'), compile);
    const fromOf = op === 'move' || op === 'copy' ? compilePointer(from, site.at(i, 'from'), compile) : () => [];
    const valueOf = compileValue(value, site.at(i, 'value'), compile).render;
    return (frame) => ({ op, path: pathOf(frame), from: fromOf(frame), value: valueOf(frame) });
  });
  return (frame) => operations.map((operation) => operation(frame));
}

/** The YAML is parsed once, with marks where the variables are, so a value can never add to its structure. */
export function compileJsonPatch(source: string, site: Site): Patcher {
  let operationsOf: Evaluator<JsonOperation[]> = () => [];
  try {
    operationsOf = compileOperations(markVariables(source, site), site);
  } catch (error) {
    if (!(error instanceof EvaluationError || error instanceof YamlError)) throw error;
    site.refuse(error.message);
  }
  // No pointer is empty, so the root stays an object.
  return (object, frame) => operationsOf(frame).reduce<Json>(applyOperation, object) as typeof object;
}
