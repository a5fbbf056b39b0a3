import type { Verdict } from '@reeve/engine';
import { isJsonObject, type Json } from '@reeve/json';

/** Hiding anything shorter would mangle the message, and give the value away by the holes. */
const SHORTEST_HIDDEN = 4;

/** The values of the Secrets that one run has seen, so that they can be kept out of what it reports. */
export class SecretValues {
  readonly #seen: Json[] = [];

  get isEmpty(): boolean {
    return this.#seen.length === 0;
  }

  /** Takes a Secret, a list of them, or anything else, which it ignores. */
  notice(value: Json | undefined, kind = isJsonObject(value) ? value.kind : undefined): void {
    if (!isJsonObject(value)) return;
    if (kind === 'Secret') this.#seen.push(value);
    if (kind === 'SecretList' && Array.isArray(value.items)) this.#seen.push(...value.items);
  }

  redactVerdict<T extends Verdict>(verdict: T): T {
    if (this.isEmpty) return verdict;
    const { message, properties } = verdict;
    const pairs = Object.entries(properties ?? {}).map(([name, value]) => [name, this.redact(value)] as const);
    return { ...verdict, message: this.redact(message), ...(properties && { properties: Object.fromEntries(pairs) }) };
  }

  redact(message: string): string {
    const textsOf = (map: Json | undefined): string[] =>
      isJsonObject(map) ? Object.values(map).filter((value) => typeof value === 'string') : [];
    const values = this.#seen.filter(isJsonObject).flatMap(({ data, stringData }) => {
      const decoded = textsOf(data).map((encoded) => Buffer.from(encoded, 'base64').toString());
      return [...textsOf(data), ...decoded, ...textsOf(stringData)];
    });
    // Messages quote values as JSON, and some show only a line or a trimmed part.
    const forms = values.flatMap((value) => [
      value,
      JSON.stringify(value).slice(1, -1),
      ...value.split('\n').map((line) => line.trim()),
    ]);
    return forms
      .filter((form) => form.length >= SHORTEST_HIDDEN)
      .sort((a, b) => b.length - a.length)
      .reduce((text, form) => text.replaceAll(form, '[secret]'), message);
  }
}
