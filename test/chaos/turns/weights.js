/** The name of one of `choices`, picked in proportion to `weightOf(choice, name)`. */
export function pickWeighted(random, choices, weightOf) {
  const weights = Object.entries(choices).map(([name, choice]) => [name, weightOf(choice, name)]);
  const total = weights.reduce((sum, [, weight]) => sum + weight, 0);
  let left = random.between(0, total);
  return weights.find(([, weight]) => (left -= weight) < 0)[0];
}
