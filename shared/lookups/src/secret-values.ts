import type { Verdict } from '@reeve/engine';
import { isJsonObject, type Json, type JsonObject } from '@reeve/json';

/** Hiding anything shorter would mangle the message, and give the value away by the holes. */
const SHORTEST_HIDDEN = 4;

/** A Secret, or several. */
type Seen = JsonObject | Json[];

function textsOf(map: Json | undefined): string[] {
  return isJsonObject(map) ? Object.values(map).filter((value) => typeof value === 'string') : [];
}

/** Messages quote values as JSON, and some show only a line or a trimmed part. */
function formsOf(secrets: readonly Json[]): string[] {
  const values = secrets.filter(isJsonObject).flatMap(({ data, stringData }) => {
    const decoded = textsOf(data).map((encoded) => Buffer.from(encoded, 'base64').toString());
    return [...textsOf(data), ...decoded, ...textsOf(stringData)];
  });
  const forms = values.flatMap((value) => [
    value,
    JSON.stringify(value).slice(1, -1),
    ...value.split('\n').map((line) => line.trim()),
  ]);
  return [...new Set(forms)].filter((form) => form.length >= SHORTEST_HIDDEN);
}

/** A GlobalContextEntry gives every review the same list, so its forms are worked out once. */
const KNOWN_FORMS = new WeakMap<object, string[]>();

function knownFormsOf(seen: Seen): string[] {
  const forms = KNOWN_FORMS.get(seen) ?? formsOf(Array.isArray(seen) ? seen : [seen]);
  KNOWN_FORMS.set(seen, forms);
  return forms;
}

/** The values of the Secrets that one run has seen, so that they can be kept out of what it reports. */
export class SecretValues {
  readonly #seen = new Set<Seen>();

  get isEmpty(): boolean {
    return this.#seen.size === 0;
  }

  /** Takes a Secret, a SecretList, an array of Secrets, or anything else, which it ignores. */
  notice(value: Json | undefined, kind = isJsonObject(value) ? value.kind : undefined): void {
    if (Array.isArray(value) && isJsonObject(value[0]) && value[0].kind === 'Secret') this.#seen.add(value);
    if (!isJsonObject(value)) return;
    if (kind === 'Secret') this.#seen.add(value);
    if (kind === 'SecretList' && Array.isArray(value.items)) this.#seen.add(value.items);
  }

  redactVerdict<T extends Verdict>(verdict: T): T {
    if (this.isEmpty) return verdict;
    const { message, properties, hints } = verdict;
    const pairs = Object.entries(properties ?? {}).map(([name, value]) => [name, this.redact(value)] as const);
    return {
      ...verdict,
      message: this.redact(message),
      ...(hints && { hints: hints.map((hint) => this.redact(hint)) }),
      ...(properties && { properties: Object.fromEntries(pairs) }),
    };
  }

  redact(message: string): string {
    return [...this.#seen]
      .flatMap((seen) => knownFormsOf(seen).filter((form) => message.includes(form)))
      .sort((a, b) => b.length - a.length)
      .reduce((text, form) => text.replaceAll(form, '[secret]'), message);
  }
}
