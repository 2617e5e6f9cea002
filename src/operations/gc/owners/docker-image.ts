import { TenureError } from '../../../base/errors.js';
import { shellCommand } from '../../../base/text.js';
import { type DeletionBlocker, inUse, retained } from '../../../catalog/deletion/blocker.js';
import { runProgram, tryProgram } from '../../../platform/run-program.js';
import { DOCKER_OPTIONS, type Image, listIds } from '../docker-engine.js';
import type { Owner } from '../owner.js';
import type { Consent } from '../scope.js';

const realNames = (names: string[]): string[] => names.filter((name) => !name.startsWith('<none>'));
const repositoryOf = (name: string): string => name.replace(/@.*$|:[^:/]*$/, '');

export const dockerImages: Owner = {
  growth:
    'each build or pull under the same tag leaves the old image behind; run "tenure gc apply --kind docker-image" on a timer',

  async list({ engine }) {
    const images = await engine.images();
    const parents = new Set(images.map(({ Parent }) => Parent));
    // A step of a build is a part of the image that was built from it.
    return images
      .filter(({ Id, RepoTags }) => realNames(RepoTags).length > 0 || !parents.has(Id))
      .map(({ Id }) => Id);
  },

  async judgeRecord({ engine, options }, id) {
    const images = await engine.images();
    const image = images.find(({ Id }) => Id === id);
    if (!image) return undefined;
    const [tag] = realNames(image.RepoTags);
    const unique = (await engine.usage()).Images.find(({ ID }) => ID === id)?.UniqueSize;
    const child = images.find(({ Parent }) => Parent === id);
    const blockers = child ? [retained(`the image ${child.RepoTags[0] ?? child.Id} is built on it`)] : [];
    for (const { Name, Image } of await engine.containers())
      if (Image === id) blockers.push(inUse(`the container ${Name.replace(/^\//, '')} uses it`));
    const source = realNames(image.RepoDigests).find(
      (name) => tag && repositoryOf(name) === repositoryOf(tag),
    );
    blockers.push(...nameBlockers(image));
    if (tag !== undefined && blockers.length === 0)
      blockers.push(...(await pullBlockers(tag, source, options)));

    // Without --no-prune, the untagged images that it was built from would go with it.
    const argv = ['docker', 'image', 'rm', '--no-prune', id];
    return {
      summary: `${tag === undefined ? 'dangling image' : `${tag}, which its registry still has`}; no container uses it`,
      blockers: blockers.map((one) =>
        tag === undefined ? one : { ...one, reason: `${tag}: ${one.reason}` },
      ),
      recovery:
        tag !== undefined && source !== undefined
          ? `${shellCommand('docker', 'pull', source)} && ${shellCommand('docker', 'tag', source, tag)}`
          : 'build or pull it again',
      action: shellCommand(...argv),
      bytes: unique ?? image.Size,
      ...(await engine.place()),
      async remove() {
        await runProgram(argv, { ...DOCKER_OPTIONS, mustFinish: true });
        if ((await listIds('image')).includes(id)) throw new TenureError('io', 'The engine still lists it.');
      },
    };
  },
};

function nameBlockers({ RepoTags, RepoDigests }: Image): DeletionBlocker[] {
  const tags = realNames(RepoTags);
  const repositories = new Set([...tags, ...realNames(RepoDigests)].map(repositoryOf));
  return tags.length > 1 || repositories.size > 1
    ? [retained('it has several names, and the engine would remove it by id only if forced')]
    : [];
}

/** Some engines give a digest to an image that was never pushed, so only the registry's answer is proof. */
async function pullBlockers(
  tag: string,
  source: string | undefined,
  { askRegistry }: Consent,
): Promise<DeletionBlocker[]> {
  if (source === undefined || tag.startsWith('localhost/'))
    return [retained('it came from no registry, so it may exist only here')];
  if (!askRegistry)
    return [
      retained(
        'only its registry can say whether it can be pulled again; to send its name there, add --ask-registry',
      ),
    ];
  // Engines themselves reach a registry on this machine without TLS.
  const isLocal = /^(localhost|127(\.\d+){3}):\d+\//.test(source);
  const words = ['docker', 'manifest', 'inspect', ...(isLocal ? ['--insecure'] : []), '--', source];
  const { code, cause } = await tryProgram(words, DOCKER_OPTIONS);
  return code === 0 ? [] : [retained(`its registry did not confirm that it can be pulled again (${cause})`)];
}
