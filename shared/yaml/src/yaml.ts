import { isJsonObject, setOwn, type Json, type JsonObject } from '@reeve/json';
import { dump, loadAll, YAMLException } from 'js-yaml';
import { KUBECTL_SCHEMA } from './scalar-schema.ts';

/** How much aliases may add to a text, counting one for each value and one for each character. */
const MAX_ALIAS_GROWTH = 1_000_000;
const MAX_DEPTH = 200;

export class YamlError extends Error {
  override name = 'YamlError';
  /** Counted from 1. Absent when the fault belongs to a whole document. */
  readonly line: number | undefined;

  constructor(reason: string, line?: number, options?: ErrorOptions) {
    super(line === undefined ? reason : `line ${line}: ${reason}`, options);
    this.line = line;
  }
}

/** Gives each alias its own copy, so that the result is a tree, and stops when that outgrows the budget. */
function expand(value: Json, budget: { left: number }, depth: number): Json {
  budget.left -= typeof value === 'string' ? value.length + 1 : 1;
  if (budget.left < 0) throw new YamlError(`aliases add more than ${MAX_ALIAS_GROWTH} values and characters`);
  if (depth > MAX_DEPTH) throw new YamlError(`aliases nest more than ${MAX_DEPTH} levels deep`);
  if (typeof value === 'number' && !Number.isFinite(value)) throw new YamlError('JSON cannot hold .inf or .nan');
  if (Array.isArray(value)) return value.map((item) => expand(item, budget, depth + 1));
  if (!isJsonObject(value)) return value;
  const copy: JsonObject = {};
  for (const [key, member] of Object.entries(value)) {
    budget.left -= key.length;
    setOwn(copy, key, expand(member ?? null, budget, depth + 1));
  }
  return copy;
}

/** Files that were joined with `---` lines each keep their byte order mark. */
const MARK_OF_LATER_DOCUMENT = /^(---[ \t]*\r?\n)\uFEFF/gm;

/** Every document that is not empty. Of duplicate keys the last wins. Throws a `YamlError`. */
export function parseYamlDocuments(text: string): Json[] {
  try {
    const documents = loadAll(text.replace(MARK_OF_LATER_DOCUMENT, '$1'), null, {
      schema: KUBECTL_SCHEMA,
      json: true,
    }) as Json[];
    const budget = { left: 2 * text.length + MAX_ALIAS_GROWTH };
    return documents.filter((document) => document !== null).map((document) => expand(document, budget, 0));
  } catch (error) {
    if (error instanceof YAMLException) throw new YamlError(error.reason, error.mark.line + 1, { cause: error });
    throw error;
  }
}

/** The only document, or `null` when there is none. Throws a `YamlError`. */
export function parseYaml(text: string): Json {
  const documents = parseYamlDocuments(text);
  if (documents.length > 1) throw new YamlError(`expected one document, found ${documents.length}`);
  return documents[0] ?? null;
}

/** One document, which kubectl reads back as the same value. */
export function formatYaml(value: Json): string {
  return dump(value, { schema: KUBECTL_SCHEMA, noRefs: true, lineWidth: -1 });
}
