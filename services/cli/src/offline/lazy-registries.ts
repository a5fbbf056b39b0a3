import type { Images } from '@reeve/images';
import type { Registries } from '@reeve/offline';

/** As in Kyverno, signatures are always looked for, and an image's metadata only with `--registry`. */
export function lazyRegistries(hasRegistryFlag: boolean): Registries {
  let opening: Promise<Images> | undefined;
  const images = (): Promise<Images> =>
    (opening ??= import('./registries.ts').then(({ openRegistries }) => openRegistries(hasRegistryFlag)));
  return {
    registry: {
      digestOf: async (image, access) => (await images()).digestOf(image, access),
      verify: async (question) => (await images()).verify(question),
    },
    ...(hasRegistryFlag && { image: async (reference, access = {}) => (await images()).metadataOf(reference, access) }),
  };
}
