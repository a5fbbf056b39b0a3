import path from 'node:path';
import which from 'which';

/** The absolute path of the first executable file of that name. Each entry is a folder, or a list such as PATH. */
export async function findProgram(name: string, places: (string | undefined)[]): Promise<string | undefined> {
  // An empty entry would mean the working directory.
  const folders = places.flatMap((place) => place?.split(path.delimiter) ?? []).filter(Boolean);
  if (folders.length === 0) return undefined;
  const found = await which(name, { path: folders.join(path.delimiter), nothrow: true });
  return found ? path.resolve(found) : undefined;
}
