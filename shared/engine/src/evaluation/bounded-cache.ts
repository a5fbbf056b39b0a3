const MAX_ENTRIES = 512;
const MAX_KEY_LENGTH = 1024;

/** Remembers what `compile` made of recent texts. For texts that are known only during an evaluation. */
export function withBoundedCache<T extends object>(compile: (text: string) => T): (text: string) => T {
  const cache = new Map<string, T>();
  return (text) => {
    if (text.length > MAX_KEY_LENGTH) return compile(text);
    let compiled = cache.get(text);
    if (compiled === undefined) {
      if (cache.size === MAX_ENTRIES) cache.clear();
      compiled = compile(text);
      cache.set(text, compiled);
    }
    return compiled;
  };
}
