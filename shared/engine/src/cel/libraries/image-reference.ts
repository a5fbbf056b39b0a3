/** Exactly one of `tag` and `digest` is not empty. */
export type ImageReference = { registry: string; repository: string; tag: string; digest: string };

const DOCKER_HUB = 'index.docker.io';
const MAX_LENGTH = 1024;
const REFERENCE = new RegExp(
  String.raw`^(?:(?<host>localhost|(?=[^/]*[.:])(?:[\w.-]*|\[[\da-fA-F:.]+\])(?::\d*)?)/)?` +
    String.raw`(?<path>[a-z\d_./-]{1,255})(?::(?<tag>[\w.-]{1,128}))?(?:@(?<digest>sha256:[a-f\d]{64}))?$`,
);

/**
 * As a registry client sees a reference, which is not as the `images` variable does: Docker Hub is `index.docker.io`,
 * its short names gain `library/`, and a digest displaces the tag.
 */
export function parseImageReference(text: string): ImageReference | undefined {
  const parts = text.length > MAX_LENGTH ? undefined : REFERENCE.exec(text)?.groups;
  if (!parts) return undefined;
  const { host = DOCKER_HUB, path = '', tag = 'latest', digest = '' } = parts;
  const registry = host === 'docker.io' ? DOCKER_HUB : host;
  const repository = registry === DOCKER_HUB && !path.includes('/') ? `library/${path}` : path;
  return { registry, repository, tag: digest === '' ? tag : '', digest };
}
