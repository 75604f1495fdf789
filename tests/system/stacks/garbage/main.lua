-- A game for LÖVE that keeps millions of tables, and runs the collector in three frames.
local frame, world = 0, {}

function love.load()
  love.window.setMode(64, 64, { vsync = 0 })
  collectgarbage("stop")
  for i = 1, 4000000 do
    world[i] = { i }
  end
end

function love.update()
  frame = frame + 1
  if frame == 30 or frame == 40 or frame == 50 then
    collectgarbage()
  elseif frame == 55 then
    love.event.quit()
  else
    love.timer.sleep(0.015)
  end
end
