-- The tabs in which NeovimHost compares two texts: an agent's proposals, and the changes of `shj diff`.
-- Each holds two scratch buffers. This adds to the table that neovim-host.lua made.
local channel = ...
local api, fn = vim.api, vim.fn
local host = package.loaded["shijimi." .. channel]
local shared = host.shared
local send, mode, now = shared.send, shared.mode, shared.now

--- Tabs by id: a number for a proposal, or CHANGES.
local diffs = {}
local CHANGES = "changes"
local status = ""
local tabline_hidden = false

--- A waiting tab shows here because, in terminal and insert mode, the mode's name covers any message.
local function show_status()
  local waiting = ""
  for id, diff in pairs(diffs) do
    if diff.tab ~= api.nvim_get_current_tabpage() and waiting ~= "Proposal:gt " then
      waiting = id == CHANGES and "Changes:gt " or "Proposal:gt "
    end
  end
  vim.g.shijimi_status = vim.trim(waiting .. status)
  vim.cmd("redrawstatus!")
end

shared.on("TabEnter", function() vim.schedule(show_status) end)

function host.set_status(text)
  status = text
  show_status()
end

local function fill(buffer, text, path)
  vim.bo[buffer].modifiable = true
  -- The text is not an edit: `u` must not empty the proposal.
  vim.bo[buffer].undolevels = -1
  api.nvim_buf_set_lines(buffer, 0, -1, false, vim.split((text:gsub("\n$", "")), "\n", { plain = true }))
  vim.bo[buffer].undolevels = vim.go.undolevels
  vim.bo[buffer].syntax = vim.filetype.match({ filename = path }) or ""
end

local function scratch(id, name)
  local buffer = api.nvim_create_buf(false, true)
  api.nvim_buf_set_name(buffer, ("shijimi://%d.%s/%s"):format(channel, id, name))
  vim.bo[buffer].bufhidden = "wipe"
  vim.bo[buffer].modeline = false
  api.nvim_create_autocmd("BufWipeout", {
    buffer = buffer,
    callback = function()
      if diffs[id] and (diffs[id].before == buffer or diffs[id].after == buffer) then
        host.close_diff(id, false)
      end
    end,
  })
  return buffer
end

--- Shows `text` as it is above the windows of a buffer.
local function set_heading(buffer, text)
  for _, window in ipairs(fn.win_findbuf(buffer)) do
    vim.wo[window][0].winbar = fn.strtrans(text):gsub("%%", "%%%%")
  end
end

local function map(diff, key, action)
  for _, buffer in ipairs({ diff.before, diff.after }) do
    vim.keymap.set("n", key, action, { buffer = buffer, nowait = true })
  end
end

--- Keys on their way to a terminal or a file must not land in a tab that has just opened.
local function is_busy()
  return mode() == "t" or shared.is_typing()
end

local function open_tab(id, diff, behind)
  shared.look()
  diff.origin = api.nvim_get_current_win()
  local function open()
    vim.cmd("tab sbuffer " .. diff.before .. " | diffthis")
    diff.tab = api.nvim_get_current_tabpage()
    api.nvim_open_win(diff.after, true, { split = "right" })
    vim.cmd("diffthis")
    vim.cmd("silent! normal! gg]c[c")
  end
  if behind then
    -- A tab line that came and went would resize the terminal while the agent draws in it.
    if mode() == "t" and vim.o.showtabline == 1 and fn.tabpagenr("$") == 1 then
      vim.o.showtabline, tabline_hidden = 0, true
    end
    api.nvim_win_call(diff.origin, open)
  else
    open()
  end
  diffs[id] = diff
  show_status()
end

function host.close_diff(id, accepted)
  local diff = diffs[id]
  if not diff then
    return
  end
  diffs[id] = nil
  if id ~= CHANGES then
    send("diff", id, accepted and api.nvim_buf_get_lines(diff.after, 0, -1, false) or false)
  end
  -- Buffers cannot go while one of their own autocommands runs.
  vim.schedule(function()
    show_status()
    local here = api.nvim_get_current_tabpage() == diff.tab
    for _, buffer in ipairs({ diff.before, diff.after }) do
      pcall(api.nvim_buf_delete, buffer, { force = true })
    end
    if tabline_hidden and not next(diffs) then
      vim.o.showtabline, tabline_hidden = 1, false
    end
    if here and api.nvim_win_is_valid(diff.origin) then
      api.nvim_set_current_win(diff.origin)
    end
  end)
end

function host.close_diffs()
  for id in pairs(diffs) do
    host.close_diff(id, false)
  end
end

-- A proposal

function host.open_diff(id, proposal, current)
  local name = fn.fnamemodify(proposal.path, ":t")
  local diff = { before = scratch(id, "current/" .. name), after = scratch(id, "proposed/" .. name) }
  fill(diff.before, current, proposal.path)
  fill(diff.after, proposal.text, proposal.path)
  vim.bo[diff.before].modifiable = false
  open_tab(id, diff, is_busy())
  local open = shared.buffer_of(proposal.path)
  local state = open and vim.bo[open].modified and "On disk, without your unsaved edits: " or "Current: "
  set_heading(diff.before, state .. fn.fnamemodify(proposal.path, ":~:."))
  set_heading(diff.after, "Enter accept  Esc reject  do drop hunk")

  local left_insert = -math.huge
  api.nvim_create_autocmd("InsertLeave", { buffer = diff.after, callback = function() left_insert = now() end })
  map(diff, "<CR>", function() host.close_diff(id, true) end)
  map(diff, "q", function() host.close_diff(id, false) end)
  map(diff, "<Esc>", function()
    -- A second Esc out of insert mode is habit, and must not throw the user's edits away.
    if now() - left_insert > shared.TYPING_MS then
      host.close_diff(id, false)
    end
  end)
end

-- The changes, one file at a time

local function edit_there(diff)
  local at = { line = api.nvim_win_get_cursor(fn.bufwinid(diff.after))[1] - 1, character = 0 }
  host.close_diff(CHANGES)
  vim.schedule(function() host.reveal({ path = diff.path, range = { start = at, ["end"] = at } }) end)
end

function host.leave_changes()
  if diffs[CHANGES] and diffs[CHANGES].tab == api.nvim_get_current_tabpage() and not shared.is_typing() then
    host.close_diff(CHANGES)
  end
end

--- `how` is "asked", "passive", or "step", which only refills a tab that is still open.
function host.show_change(file, how)
  local diff = diffs[CHANGES]
  if how == "step" and not diff then
    return
  end
  local behind = how == "step" or (how == "passive" and is_busy())
  diff = diff or { before = scratch(CHANGES, "before"), after = scratch(CHANGES, "now") }
  diff.path = file.path
  for _, side in ipairs({ "before", "after" }) do
    fill(diff[side], file[side], file.path)
    vim.bo[diff[side]].modifiable = false
  end
  if not behind then
    vim.cmd("stopinsert")
  end
  if not diff.tab then
    open_tab(CHANGES, diff, behind)
    map(diff, "]f", function() send("step", vim.v.count1) end)
    map(diff, "[f", function() send("step", -vim.v.count1) end)
    map(diff, "<CR>", function() edit_there(diff) end)
    map(diff, "q", function() host.close_diff(CHANGES) end)
  elseif not behind then
    api.nvim_set_current_tabpage(diff.tab)
  end
  set_heading(diff.before, file.heading)
  set_heading(diff.after, "]f file  ]c hunk  Enter edit  q leave")
  api.nvim_win_call(fn.win_findbuf(diff.after)[1], function()
    vim.cmd("diffupdate")
    vim.cmd("silent! normal! gg]c[c")
  end)
end
