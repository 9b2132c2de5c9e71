; The installer for the current user. installer/package.sh defines VERSION, PROGRAMS and OUTPUT.
; /S installs silently, /NOMODEL leaves out the embedding model, and /D=FOLDER, given last, chooses the folder.

; A 64-bit installer also runs under a Wine that has no 32-bit half, but not every NSIS can make one.
!if /FileExists "${NSISDIR}/Stubs/zlib-amd64-unicode"
  Target amd64-unicode
!else
  Unicode true
!endif
ManifestDPIAware true
RequestExecutionLevel user

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include WinMessages.nsh

!define APP_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\memlamp"

Name memlamp
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\memlamp"
InstallDirRegKey HKCU "${APP_KEY}" InstallLocation
ShowInstDetails show
ShowUninstDetails show

!define MUI_ICON "..\..\icons\rendered\app.ico"
!define MUI_UNICON "..\..\icons\rendered\app.ico"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Runs the command with no console window, and leaves its exit code in $0.
!macro Memlamp ARGUMENTS
  nsExec::ExecToLog '"$INSTDIR\memlamp.exe" ${ARGUMENTS}'
  Pop $0
!macroend

; An open session keeps memlamp.exe running as its MCP server. Such a file cannot be deleted or
; overwritten, but it can be renamed.
!macro Clear FILE
  Delete "$INSTDIR\${FILE}"
  ${If} ${FileExists} "$INSTDIR\${FILE}"
    GetTempFileName $1
    Delete $1
    Rename "$INSTDIR\${FILE}" $1
  ${EndIf}
!macroend

!macro ClearPrograms
  !insertmacro Clear memlamp.exe
  !insertmacro Clear memlamp-hook.exe
  !insertmacro Clear memlamp-tray.exe
  !insertmacro Clear WebView2Loader.dll
!macroend

!macro ChangePath ACTION
  !insertmacro Memlamp "user-path ${ACTION}"
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=1000
!macroend

Section
  SetOutPath "$INSTDIR"
  !insertmacro ClearPrograms
  File "${PROGRAMS}\memlamp.exe"
  File "${PROGRAMS}\memlamp-hook.exe"
  File "${PROGRAMS}\memlamp-tray.exe"
  ; A build with MinGW loads this. One with Microsoft's compiler has it inside.
  !if /FileExists "${PROGRAMS}/WebView2Loader.dll"
    File "${PROGRAMS}\WebView2Loader.dll"
  !endif
  File /oname=LICENSE.txt "..\..\LICENSE"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "$SMPROGRAMS\memlamp.lnk" "$INSTDIR\memlamp-tray.exe"

  WriteRegStr HKCU "${APP_KEY}" DisplayName memlamp
  WriteRegStr HKCU "${APP_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${APP_KEY}" DisplayIcon "$INSTDIR\memlamp-tray.exe"
  WriteRegStr HKCU "${APP_KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${APP_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${APP_KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${APP_KEY}" NoModify 1
  WriteRegDWORD HKCU "${APP_KEY}" NoRepair 1
  !insertmacro ChangePath add

  ; Whatever runs now is the program that was just replaced.
  !insertmacro Memlamp "worker stop"
  ${GetParameters} $1
  ClearErrors
  ${GetOptions} $1 /NOMODEL $2
  ${If} ${Errors}
    !insertmacro Memlamp init
  ${Else}
    !insertmacro Memlamp "init --no-model"
  ${EndIf}
  ${If} $0 != 0
    Abort "The programs are installed, but no coding agent is connected. Run memlamp doctor."
  ${EndIf}
  Exec '"$INSTDIR\memlamp-tray.exe"'
SectionEnd

Section Uninstall
  ${If} ${FileExists} "$INSTDIR\memlamp.exe"
    !insertmacro Memlamp uninstall
    ${If} $0 != 0
      Abort "Nothing more was removed, since a coding agent's hooks may still need the program."
    ${EndIf}
    !insertmacro ChangePath remove
  ${EndIf}
  !insertmacro ClearPrograms
  Delete "$INSTDIR\LICENSE.txt"
  Delete "$INSTDIR\uninstall.exe"
  Delete "$SMPROGRAMS\memlamp.lnk"
  RMDir "$INSTDIR"
  DeleteRegKey HKCU "${APP_KEY}"
  DeleteRegKey HKCU "Software\Classes\AppUserModelId\dev.memlamp.tray"
SectionEnd
