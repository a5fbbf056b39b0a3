import type { Lookups } from '@reeve/engine';
import type { World } from './scene.ts';

/** Real registries. Without `image`, the metadata of images comes from files alone. */
export interface Registries {
  registry?: Lookups['registry'];
  image?: Lookups['image'];
}

/** What a context file says of an image wins over its registry. */
export function withRegistries(world: World, { registry, image }: Registries = {}): World {
  const { skips } = world.withheld;
  return {
    ...world,
    withheld: image
      ? { ...world.withheld, skips: skips?.filter((source) => source !== 'imageRegistry') }
      : world.withheld,
    lookupsFor(policy, rule) {
      const lookups = world.lookupsFor(policy, rule);
      return { ...lookups, registry, image: (...question) => lookups.image(...question) ?? image?.(...question) };
    },
  };
}
