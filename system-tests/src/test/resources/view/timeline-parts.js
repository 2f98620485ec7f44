// For PageTest: loads and draws one part of the timeline by itself, in a state that is hard to reach by hand.
const [{ Scene }, { Lanes }, { Flame }, { HeatMap }, { Task }, { run }, { moment }] = await Promise.all(
  ['timeline/scene', 'timeline/lanes', 'timeline/flame', 'timeline/heat', 'core/task', 'core/run', 'core/moment'].map(
    (name) => import(`./${name}.js`),
  ),
);
const whole = { from: run.first, to: run.last + 1 };
const scene = new Scene(document.createElement('canvas'), { width: 1000, height: 200 }, whole);
const written = [];
scene.text = (text) => written.push(text);
const asking = (work) => new Task(document.getElementById('timeline')).run(work);
