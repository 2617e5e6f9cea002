// Judges by what tasks report of themselves, by /proc and by the seats. It reads no tag and no record.
import fs from 'node:fs';
import { join } from 'node:path';
import { isAlive, statOf, unlessGone } from '../support/processes.js';
import { END_OF_SPEC } from './world.js';

const HISTORY = { status: 'busy\n', 'resources/notes.md': 'worth keeping\n' };

export const lives = ({ pid, startTicks }) => isAlive(pid) && statOf(pid)?.startTicks === startTicks;

export class Referee {
  violations = new Set();
  reports = [];
  #offset = 0;
  /** For each identity, the last generation that was removed. */
  #removed = new Map();
  /** For each identity, what its seat held beside the spec once its agent was published. */
  #furnished = new Map();

  constructor(world) {
    this.world = world;
  }

  /** Guarantee 0 stands for an answer that tenure should never give. */
  violate(guarantee, message) {
    this.violations.add(guarantee === 0 ? `unexpected: ${message}` : `guarantee ${guarantee}: ${message}`);
  }

  readReports() {
    const text = fs.readFileSync(join(this.world.reports, 'all'), 'latin1').slice(this.#offset);
    const whole = text.slice(0, text.lastIndexOf('\n') + 1);
    this.#offset += whole.length;
    for (const line of whole.split('\n').slice(0, -1)) {
      const [id, generation, role, pid, , , parent, ...rest] = line.split(' ');
      const report = {
        id,
        identity: id.split('.')[0],
        generation: +generation,
        role,
        pid: +pid,
        parent: +parent,
        startTicks: +rest[17],
      };
      this.reports.push(report);
      if (role === 'twin') this.violate(2, `${id} started as pid ${pid} while an earlier launch lived`);
      if (report.generation <= this.#removed.get(report.identity))
        this.violate(1, `${id} started as pid ${pid} after its removal`);
    }
    return this.reports;
  }

  leaders(id) {
    return this.readReports().filter((report) => report.id === id && report.role === 'leader');
  }

  /** After a publish, since a new agent starts without the presence of the last. */
  furnishSeat(identity) {
    for (const [name, text] of Object.entries(HISTORY))
      this.world.write(this.world.seat(identity, name), text);
    const entries = fs.readdirSync(this.world.seat(identity), { recursive: true });
    this.#furnished.set(
      identity,
      entries.filter((entry) => entry !== 'agent.kdl'),
    );
  }

  /** git keeps no empty folder, such as one that a killed publish has left. Gives how many of the seats' it took. */
  noteCleaned(paths) {
    let taken = 0;
    for (const [identity, entries] of this.#furnished) {
      const kept = entries.filter(
        (entry) => !paths.some((path) => `${this.world.seat(identity, entry)}/`.startsWith(path)),
      );
      taken += entries.length - kept.length;
      this.#furnished.set(identity, kept);
    }
    return taken;
  }

  noteRemoved(identity, generation) {
    this.#removed.set(identity, generation);
  }

  /** Called the moment that unpublish says the agent is gone. */
  checkRemoved(identity, generation) {
    for (const report of this.readReports())
      if (report.identity === identity && report.generation === generation && lives(report))
        this.violate(1, `pid ${report.pid} of ${report.id} lives after its removal`);
    this.noteRemoved(identity, generation);

    const [before, now] = [
      this.#furnished.get(identity),
      fs.readdirSync(this.world.seat(identity), { recursive: true }),
    ];
    const changes = [
      ...before.flatMap((entry) => (now.includes(entry) ? [] : `lost ${entry}`)),
      ...now.flatMap((entry) => (before.includes(entry) ? [] : `gained ${entry}`)),
      ...Object.entries(HISTORY).flatMap(([name, text]) =>
        unlessGone(() => fs.readFileSync(this.world.seat(identity, name), 'utf8')) === text
          ? []
          : `another ${name}`,
      ),
    ];
    if (changes.length > 0) this.violate(6, `the seat of ${identity} has ${changes.join(', ')}`);
  }

  /** Gives the spec, or undefined if there is none. */
  readSpec(identity) {
    const text = unlessGone(() => fs.readFileSync(this.world.seat(identity, 'agent.kdl'), 'utf8'));
    if (text !== undefined && !text.endsWith(END_OF_SPEC))
      this.violate(3, `the spec of ${identity} was seen half written`);
    return text;
  }
}
