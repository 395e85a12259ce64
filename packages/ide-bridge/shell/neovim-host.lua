-- The Neovim half of NeovimHost, sent over RPC when it connects; nothing is installed.
-- File names arrive as arguments and go only to API functions, never into a command line.
local channel = ...
local api, fn = vim.api, vim.fn
local uv = vim.uv
local host = {}
local group = api.nvim_create_augroup("shijimi_" .. channel, {})
local keys = api.nvim_create_namespace("shijimi_" .. channel)

--- A key this recent means that the user is in the middle of something.
local TYPING_MS = 1000

local function send(...)
  if not pcall(vim.rpcnotify, channel, "shijimi", ...) then
    vim.schedule(host.detach)
  end
end

local function on(events, callback)
  api.nvim_create_autocmd(events, { group = group, callback = function(event) callback(event) end })
end

-- Buffers and windows

local function path_of(buffer)
  local name = api.nvim_buf_is_valid(buffer) and vim.bo[buffer].buftype == "" and api.nvim_buf_get_name(buffer)
  return name and name ~= "" and not name:find("^%a[%w+.-]+://") and name or nil
end

local function buffer_of(path)
  local real = uv.fs_realpath(path)
  for _, buffer in ipairs(api.nvim_list_bufs()) do
    local name = api.nvim_buf_is_loaded(buffer) and path_of(buffer)
    if name and (name == path or (real and uv.fs_realpath(name) == real)) then
      return buffer
    end
  end
end

local function line_of(buffer, line)
  return api.nvim_buf_get_lines(buffer, line, line + 1, false)[1]
end

local function text_of(buffer)
  local text = table.concat(api.nvim_buf_get_lines(buffer, 0, -1, false), "\n")
  local empty = text == "" and api.nvim_buf_call(buffer, fn.wordcount).bytes == 0
  return vim.bo[buffer].endofline and not empty and text .. "\n" or text
end

--- Neovim counts columns in bytes, and the host contract in UTF-16 units.
local function position(buffer, line, byte)
  local text = line_of(buffer, line)
  local before = text and text:sub(1, byte):gsub("%z", " ")
  return { line = line, character = before and fn.strutf16len(before, true) or byte }
end

local function place(buffer, at)
  local last = api.nvim_buf_line_count(buffer) - 1
  local text = line_of(buffer, math.min(at.line, last)):gsub("%z", " ")
  local byte = at.line > last and -1 or fn.byteidxcomp(text, at.character, true)
  return { math.min(at.line, last) + 1, byte < 0 and #text or byte }
end

local function is_editing_window(window)
  return api.nvim_win_is_valid(window)
    and api.nvim_win_get_config(window).relative == ""
    and vim.bo[api.nvim_win_get_buf(window)].buftype == ""
    and not vim.wo[window].winfixbuf
end

local last_window = api.nvim_get_current_win()

--- Where files are shown: here or, from a terminal or a diff, where the user last edited.
local function editing_window()
  local candidates = { api.nvim_get_current_win(), last_window }
  return vim.iter(vim.list_extend(candidates, api.nvim_tabpage_list_wins(0))):find(is_editing_window)
end

local last_key = -math.huge

local function mode()
  return api.nvim_get_mode().mode
end

local function now()
  return uv.hrtime() / 1e6
end

vim.on_key(function(_, typed)
  if typed ~= "" and mode() ~= "t" then
    last_key = now()
  end
end, keys)

--- Visual mode is ours, from `reveal`, and not the user's work in progress.
local selected_by_us = false

--- Typing into a terminal does not count: the keyboard stays there.
local function is_typing()
  local resting = mode() == "n" or mode() == "t" or mode() == "nt" or selected_by_us
  return not resting or now() - last_key < TYPING_MS
end

-- Documents

function host.documents()
  local window, found = editing_window(), {}
  for _, buffer in ipairs(api.nvim_list_bufs()) do
    local path = api.nvim_buf_is_loaded(buffer) and vim.bo[buffer].buflisted and path_of(buffer)
    local options = vim.bo[buffer]
    found[#found + 1] = path and {
      path = path,
      dirty = options.modified,
      active = window ~= nil and api.nvim_win_get_buf(window) == buffer,
      languageId = options.filetype ~= "" and options.filetype or nil,
    } or nil
  end
  return found
end

function host.read(path)
  local buffer = buffer_of(path)
  return buffer and text_of(buffer)
end

function host.save(path)
  local buffer = buffer_of(path)
  if buffer then
    api.nvim_buf_call(buffer, function() vim.cmd("silent write") end)
  end
  return buffer ~= nil
end

function host.reload(path)
  local buffer = buffer_of(path)
  if not buffer or vim.bo[buffer].modified or not uv.fs_stat(path) then
    return
  end
  local own = api.nvim_get_option_value("autoread", { buf = buffer })
  api.nvim_set_option_value("autoread", true, { buf = buffer })
  -- :checktime keeps undo and language servers, but would ask about a file that has just been created.
  pcall(api.nvim_buf_call, buffer, function()
    vim.cmd(vim.b.shijimi_new and "silent edit" or "silent checktime " .. buffer)
  end)
  api.nvim_buf_call(buffer, function()
    vim.cmd(own == nil and "set autoread<" or own and "setlocal autoread" or "setlocal noautoread")
  end)
end

local function mark_new(buffer)
  local path = path_of(buffer)
  vim.b[buffer].shijimi_new = path and not uv.fs_stat(path) or nil
end
vim.tbl_map(mark_new, api.nvim_list_bufs())
on({ "BufNewFile", "BufReadPost", "BufWritePost" }, function(event) mark_new(event.buf) end)

-- Selection

--- The selection last seen in an editing window. It outlasts a move to a terminal, which ends visual mode.
local seen

local function look()
  local window = editing_window()
  local buffer = window and api.nvim_win_get_buf(window)
  if window == api.nvim_get_current_win() then
    last_window = window
    local kind = ({ v = "v", V = "V", ["\22"] = "\22", s = "v", S = "V", ["\19"] = "\22" })[mode()]
    seen = { buffer = buffer, kind = kind, from = fn.getpos("v"), to = fn.getpos("."), tick = vim.b.changedtick }
  elseif not (seen and seen.buffer == buffer and seen.tick == vim.b[buffer].changedtick) then
    local cursor = window and api.nvim_win_get_cursor(window)
    seen = cursor and { buffer = buffer, to = { 0, cursor[1], cursor[2] + 1, 0 } }
  end
end

function host.selection()
  look()
  local path = seen and path_of(seen.buffer)
  if not path then
    return nil
  end
  local buffer = seen.buffer
  if not seen.kind then
    local cursor = position(buffer, seen.to[2] - 1, seen.to[3] - 1)
    return { path = path, text = "", range = { start = cursor, ["end"] = cursor } }
  end
  local from, to = seen.from, seen.to
  if from[2] > to[2] or (from[2] == to[2] and from[3] > to[3]) then
    from, to = to, from
  end
  from[1], to[1] = buffer, buffer
  local lines = fn.getregion(from, to, { type = seen.kind })
  local first = seen.kind == "V" and 0 or from[3] - 1
  local last = #lines[#lines] + ((#lines == 1 or seen.kind == "\22") and first or 0)
  local range = { start = position(buffer, from[2] - 1, first), ["end"] = position(buffer, to[2] - 1, last) }
  -- Past the last character, the line break is selected too.
  local past = seen.kind == "v" and vim.o.selection == "inclusive" and to[3] > #line_of(buffer, to[2] - 1)
  if past and line_of(buffer, to[2]) then
    lines[#lines + 1], range["end"] = "", { line = to[2], character = 0 }
  end
  return { path = path, text = table.concat(lines, "\n"), range = range }
end

local function show(window, buffer, range)
  local from = range and place(buffer, range.start)
  local to = range and place(buffer, range["end"])
  if from then
    api.nvim_win_call(window, function()
      vim.cmd("normal! m'")
      local inside = from[1] > fn.line("w0") + 1 and from[1] < fn.line("w$") - 1
      api.nvim_win_set_cursor(window, from)
      vim.cmd(inside and "normal! zv" or "normal! zvzz")
    end)
  end
  seen = nil
  if not from or vim.deep_equal(from, to) then
    return
  end
  -- Visual mode includes its last character.
  if vim.o.selection ~= "exclusive" then
    to = to[2] > 0 and { to[1], to[2] - 1 } or { to[1] - 1, #line_of(buffer, to[1] - 2) }
  end
  if window == api.nvim_get_current_win() and mode() == "n" then
    vim.cmd("normal! v")
    api.nvim_win_set_cursor(window, to)
    selected_by_us = true
  else
    local tick = vim.b[buffer].changedtick
    from, to = { 0, from[1], from[2] + 1, 0 }, { 0, to[1], to[2] + 1, 0 }
    seen = { buffer = buffer, kind = "v", from = from, to = to, tick = tick }
  end
end

function host.reveal(target)
  if target.passive and is_typing() then
    return
  end
  local buffer = buffer_of(target.path) or fn.bufadd(target.path)
  -- With a swap file about, this reports it and loads the file all the same.
  local _, problem = pcall(fn.bufload, buffer)
  assert(api.nvim_buf_is_loaded(buffer), problem)
  vim.bo[buffer].buflisted = true
  if target.background then
    return
  end
  if mode():find("^[vV\22]") then
    vim.cmd("normal! \27")
  end
  selected_by_us = false
  local window = editing_window()
  -- With 'nohidden', a window cannot leave unsaved text.
  local shown = window and (api.nvim_win_get_buf(window) == buffer or pcall(api.nvim_win_set_buf, window, buffer))
  if not shown then
    window = api.nvim_open_win(buffer, false, { split = "left", win = -1 })
  end
  last_window = window
  if not target.passive and mode() ~= "t" then
    api.nvim_set_current_win(window)
  end
  show(window, buffer, target.range)
  send("selection")
end

local looking = false
on({ "CursorMoved", "CursorMovedI", "ModeChanged", "BufEnter", "WinEnter" }, function()
  if looking then
    return
  end
  looking = true
  vim.schedule(function()
    looking = false
    selected_by_us = selected_by_us and mode() == "v" and now() - last_key > TYPING_MS
    look()
    send("selection")
  end)
end)
on({ "BufAdd", "BufDelete", "BufEnter", "BufModifiedSet", "BufWritePost" }, function() send("documents") end)

-- Diagnostics are pushed, so that they can be served while Neovim waits at a prompt.

local SEVERITIES = { "error", "warning", "info", "hint" }

local function report(buffer, gone)
  local path = path_of(buffer)
  if not path then
    return
  end
  send("diagnostics", path, vim.tbl_map(function(item)
    return {
      path = path,
      range = {
        start = position(buffer, item.lnum, item.col),
        ["end"] = position(buffer, item.end_lnum or item.lnum, item.end_col or item.col),
      },
      severity = SEVERITIES[item.severity],
      message = item.message,
      source = item.source,
      code = item.code and tostring(item.code),
    }
  end, gone and {} or vim.diagnostic.get(buffer)))
end

on("DiagnosticChanged", function(event) report(event.buf) end)
on("BufWipeout", function(event) report(event.buf, true) end)
for _, buffer in ipairs(api.nvim_list_bufs()) do
  if #vim.diagnostic.get(buffer) > 0 then
    report(buffer)
  end
end

-- What `shj nvim` adds: commands and a key

function host.say(text)
  api.nvim_echo({ { text, "WarningMsg" } }, true, {})
end

function host.add_commands()
  api.nvim_create_user_command("ShijimiFollow", function() send("command", "follow") end, {
    desc = "Follow the agent's edits, or stop",
  })
  api.nvim_create_user_command("ShijimiSend", function(command)
    send("command", "send", path_of(api.nvim_get_current_buf()) or "", command.line1 - 1, command.line2 - 1)
  end, { range = true, desc = "Mention these lines to Claude Code" })

  -- After the user's own configuration, which chooses the leader and may have a use for both.
  local function finish()
    if fn.maparg((vim.g.mapleader or "\\") .. "ta", "n") == "" then
      vim.keymap.set("n", "<leader>ta", "<Cmd>ShijimiFollow<CR>", { desc = "Follow the agent's edits, or stop" })
    end
    local option = api.nvim_get_option_info2("statusline", { scope = "global" })
    if vim.go.statusline == option.default then
      local usual = option.default ~= "" and option.default or "%<%f %h%m%r%=%-14.(%l,%c%V%) %P"
      vim.go.statusline = usual .. " %{get(g:, 'shijimi_status', '')}"
    end
  end
  if vim.v.vim_did_enter == 1 then
    finish()
  else
    on("VimEnter", finish)
  end
end

function host.detach()
  pcall(api.nvim_del_augroup_by_id, group)
  vim.on_key(nil, keys)
  host.close_diffs()
  package.loaded["shijimi." .. channel] = nil
end

-- For neovim-diffs.lua, which is loaded next.
host.shared = { send = send, look = look, mode = mode, now = now, is_typing = is_typing, buffer_of = buffer_of }
host.shared.on, host.shared.TYPING_MS = on, TYPING_MS

package.loaded["shijimi." .. channel] = host
