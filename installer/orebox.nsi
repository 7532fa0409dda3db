; The Windows installer, for one user and without administrator rights.
; makensis -DVERSION=0.1.0 -DBUNDLE=<folder> -DOUT=<setup.exe> orebox.nsi

Unicode true
!include MUI2.nsh

; A folder of our own, which the user cannot change, so that removing it takes nothing else.
InstallDir "$LOCALAPPDATA\Programs\Orebox"
Name "Orebox ${VERSION}"
OutFile "${OUT}"
RequestExecutionLevel user
SetCompressor lzma

!define WINDOW "$INSTDIR\orebox-window.exe"
!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Orebox"
!define MUI_FINISHPAGE_RUN "${WINDOW}"

!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

Section
  StrCpy $INSTDIR "$LOCALAPPDATA\Programs\Orebox"
  RMDir /r "$INSTDIR\_internal"
  SetOutPath "$INSTDIR"
  File /r "${BUNDLE}\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "$SMPROGRAMS\Orebox.lnk" "${WINDOW}"

  WriteRegStr HKCU "Software\Classes\.orebox" "" "Orebox.Project"
  WriteRegStr HKCU "Software\Classes\Orebox.Project" "" "Orebox project"
  WriteRegStr HKCU "Software\Classes\Orebox.Project\DefaultIcon" "" "${WINDOW},0"
  WriteRegStr HKCU "Software\Classes\Orebox.Project\shell\open\command" "" '"${WINDOW}" "%1"'
  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayName" "Orebox"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayVersion" "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayIcon" "${WINDOW}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "UninstallString" '"$INSTDIR\uninstall.exe"'

  DetailPrint "Tuning Orebox to this computer. This takes a few minutes."
  nsExec::Exec '"$INSTDIR\orebox.exe" warm-up'
  Pop $0
SectionEnd

Section Uninstall
  RMDir /r "$INSTDIR\_internal"
  Delete "$INSTDIR\orebox.exe"
  Delete "${WINDOW}"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  RMDir /r "$LOCALAPPDATA\Orebox\compiled"
  Delete "$SMPROGRAMS\Orebox.lnk"
  DeleteRegKey HKCU "Software\Classes\.orebox"
  DeleteRegKey HKCU "Software\Classes\Orebox.Project"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
SectionEnd
